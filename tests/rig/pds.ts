import { freePort, serveAtproto } from "./atproto.ts";
import type { Child } from "./child.ts";
import { rig } from "./state.ts";
import { tempDir } from "./temp.ts";

export interface PrivatePds extends AsyncDisposable {
  url: string;
  /** What its handles end in, such as `p12345.test`. */
  domain: string;
  stop(): Promise<void>;
  /** Starts it again with the same port, data and sessions. */
  start(): Promise<void>;
  /** Makes it accept connections and never answer, until `resume`. */
  freeze(): void;
  resume(): void;
}

/** A PDS of the caller's own, on the rig's PLC, to stop and restart at will. */
export async function startPds(): Promise<PrivatePds> {
  const portOf = (url: string): number => Number(new URL(url).port);
  const port = await freePort();
  const options = {
    plcPort: portOf(rig().plcUrl),
    startPlc: false,
    ports: { a: portOf(rig().pds.a), b: portOf(rig().pds.b) },
    hosts: [{ domain: `p${port}`, port, directory: tempDir() }],
  };
  let child: Child = await serveAtproto(options);
  const stop = async (): Promise<void> => void await child.stop("SIGKILL");
  return {
    url: `http://localhost:${port}`,
    domain: `p${port}.test`,
    stop,
    start: async () => void (child = await serveAtproto(options)),
    freeze: () => child.kill("SIGSTOP"),
    resume: () => child.kill("SIGCONT"),
    [Symbol.asyncDispose]: stop,
  };
}
