// Runs under Node, which the reference PDS insists on. Starts the servers that its JSON argument
// lists, prints "ready", and exits when stdin closes, so that it cannot outlive its parent.
import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { PDS } from "@atproto/pds";
import plc from "@did-plc/server";

const { plcPort, startPlc, ports, hosts } = JSON.parse(process.argv[2]);

async function listenOnLoopback(server) {
  const listen = server.app.listen.bind(server.app);
  server.app.listen = (port) => listen(port, "127.0.0.1");
  await server.start();
}

/** Stands in for DNS: `x.a.test` and `x.b.test` are the shared PDSes', `x.pPORT.test` a test's. */
async function resolveHandle(handle) {
  const domain = /\.(a|b|p\d+)\.test$/.exec(handle)?.[1];
  if (!domain) return undefined;
  const port = ports[domain] ?? domain.slice(1);
  const url = `http://127.0.0.1:${port}/xrpc/com.atproto.identity.resolveHandle?handle=${handle}`;
  const response = await fetch(url);
  return (await response.json()).did;
}

if (startPlc) {
  await listenOnLoopback(plc.PlcServer.create({ db: plc.Database.mock(), port: plcPort }));
}
for (const { domain, port, directory } of hosts) {
  // Secrets follow from the directory, so that sessions survive a restart.
  const secret = createHash("sha256").update(directory).digest("hex");
  mkdirSync(directory, { recursive: true });
  const pds = await PDS.fromEnv({
    port,
    hostname: "localhost",
    devMode: true,
    inviteRequired: false,
    crawlers: [],
    serviceHandleDomains: [`.${domain}.test`],
    didPlcUrl: `http://localhost:${plcPort}`,
    dataDirectory: directory,
    blobstoreDiskLocation: join(directory, "blobs"),
    jwtSecret: secret,
    adminPassword: "rig-admin",
    plcRotationKeyK256PrivateKeyHex: secret,
  });
  pds.ctx.idResolver.handle.resolve = resolveHandle;
  await listenOnLoopback(pds);
}
process.stdin.on("close", () => process.exit()).resume();
console.log("ready");
