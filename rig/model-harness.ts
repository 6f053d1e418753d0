import { PassThrough } from "node:stream";
import type { Harness } from "../daemon/harness/harness.ts";

/**
 * A harness with no model, for behaviour that no real one shows on demand: it runs `script` with
 * `sh`, with the prompt on stdin. Each secret is given to it as `$SECRET_0`, `$SECRET_1` and so on.
 */
export function shellHarness(script: string, secrets: string[] = []): Harness {
  return {
    name: "shell",
    credentials: [],
    efforts: [],
    begin() {
      const input = new PassThrough();
      return Promise.resolve({
        argv: ["sh", "-c", script],
        input,
        say: (text) => Promise.resolve(input.writable && !!input.end(text)),
        conversation: () => undefined,
        env: Object.fromEntries(secrets.map((secret, n) => [`SECRET_${n}`, secret])),
        files: [],
        secrets: () => secrets,
        route: () => false,
        read: (line) => [{ kind: "text", text: line }],
        model: () => undefined,
        usage: () => ({ inputTokens: 0, outputTokens: 0 }),
        failure: () => undefined,
        stopped: new Promise(() => {}),
      });
    },
  };
}
