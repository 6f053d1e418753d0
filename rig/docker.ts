import Dockerode from "dockerode";
import { rig } from "./state.ts";

/** A client of the rig's engine. */
export function docker(): Dockerode {
  return dockerAt(rig().dockerHost);
}

/** For any other kind of address the client reads DOCKER_HOST, which is where it came from. */
export function dockerAt(host: string): Dockerode {
  const scheme = "unix://";
  return new Dockerode(host.startsWith(scheme) ? { socketPath: host.slice(scheme.length) } : {});
}
