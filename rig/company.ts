import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { RequestListener, Server } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { output } from "./child.ts";
import { tempDir } from "./temp.ts";
import { companyProxy } from "./upstream.ts";

const LOGIN = "worker:made up@pass";

/** A company network on loopback, where names are known to its proxy alone. */
export interface Company extends Disposable {
  /** A file with its authority's certificate. */
  authority: string;
  /** The proxy's URL, with its login. */
  proxy: string;
  /** Each `HOST:PORT` that the proxy was asked for. */
  asked: string[];
  /** Serves `https://NAME` under the authority. NAME is `*.corp.test` or `github.com`. */
  serve(name: string, listener: RequestListener): Promise<void>;
}

export async function startCompany(): Promise<Company> {
  const cwd = tempDir();
  const issue = (name: string, ...flags: string[]): Promise<string> =>
    output([
      ...["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", `/CN=${name}`],
      ...["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
      ...["-keyout", `${name}.key`, "-out", `${name}.pem`, ...flags],
    ], { cwd });
  await issue("authority");
  await issue(
    "server",
    ...["-CA", "authority.pem", "-CAkey", "authority.key"],
    ...["-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", "subjectAltName=DNS:*.corp.test,DNS:github.com"],
  );
  const [key, cert] = ["key", "pem"].map((type) => readFileSync(join(cwd, `server.${type}`)));

  const stack = new DisposableStack();
  const start = async (server: Server): Promise<number> => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    stack.defer(() => server.close().closeAllConnections());
    return (server.address() as AddressInfo).port;
  };
  const ports = new Map<string, number>();
  const asked: string[] = [];
  const proxy = companyProxy((authority) => {
    const port = ports.get(authority);
    return port ? { route: { addresses: ["127.0.0.1"] }, port } : undefined;
  }, LOGIN).on("asked", (authority) => asked.push(authority));
  const login = LOGIN.split(":").map(encodeURIComponent).join(":");
  return {
    authority: join(cwd, "authority.pem"),
    proxy: `http://${login}@127.0.0.1:${await start(proxy)}`,
    asked,
    async serve(name, listener) {
      ports.set(`${name}:443`, await start(createServer({ key, cert }, listener)));
    },
    [Symbol.dispose]: () => stack.dispose(),
  };
}
