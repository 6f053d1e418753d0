import { Buffer } from "node:buffer";
import { createHash, createHmac } from "node:crypto";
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
  /** One of its tokens, as it would be had it run out an hour ago. */
  expire(jwt: string): string;
}

/** A PDS of the caller's own, on the rig's PLC, to stop and restart at will. */
export async function startPds(): Promise<PrivatePds> {
  const portOf = (url: string): number => Number(new URL(url).port);
  const port = await freePort();
  const directory = tempDir();
  const options = {
    plcPort: portOf(rig().plcUrl),
    startPlc: false,
    ports: { a: portOf(rig().pds.a), b: portOf(rig().pds.b) },
    hosts: [{ domain: `p${port}`, port, directory }],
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
    expire(jwt) {
      const [header, payload] = jwt.split(".");
      const exp = Math.floor(Date.now() / 1000) - 3600;
      const claims = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), exp };
      const text = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
      const secret = createHash("sha256").update(directory).digest("hex");
      return `${text}.${createHmac("sha256", secret).update(text).digest("base64url")}`;
    },
    [Symbol.asyncDispose]: stop,
  };
}
