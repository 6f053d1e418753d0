import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { withSpace } from "../options.ts";

const MAX_PORT = 65535;

export function define(web: Command): void {
  withSpace(web)
    .description("Serve the web app on this machine, and open it in a browser")
    .option("--port <port>", "listen on this loopback port; 0 takes any that is free", portNumber)
    .option("--no-open", "only print the URL")
    .examples("radial web", "radial web --space Acme --port 8080 --no-open")
    .action(async (options) => (await import("../web/serve.ts")).serve(options));
}

function portNumber(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new InvalidArgumentError(`Give a number from 0 to ${MAX_PORT}.`);
}
