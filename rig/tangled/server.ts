// Stands in for tangled.org, a knot's XRPC, a spindle and Bobbin. Git, ssh, the PDS and the PLC are real.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type Account, createAccount } from "../accounts.ts";
import { createRepository, serveGit } from "../git.ts";
import { type Files, tempDir } from "../temp.ts";
import { callerOf, createRepositoryDid, type Json, putRecord, recordsOf } from "./atproto.ts";
import { Hosted, type Model, XrpcError } from "./knot.ts";
import { queryPipelines, spindleDocument } from "./spindle.ts";
import { startSshd } from "./sshd.ts";

const KEYS = [
  { model: "sh.tangled", collection: "sh.tangled.publicKey", field: "key" },
  { model: "org.tangled", collection: "org.tangled.key.sshKey", field: "publicKey" },
];

type Handler = (url: URL, request: IncomingMessage, response: ServerResponse) => unknown;

async function listen(handle: Handler) {
  const server = createServer(async (request, response) => {
    try {
      const reply = await handle(new URL(request.url!, "http://stand-in"), request, response);
      if (reply !== undefined) {
        response.end(typeof reply === "string" ? reply : JSON.stringify(reply));
      }
    } catch (error) {
      const { status = 400, code = "InvalidRequest", message } = error as XrpcError;
      response.writeHead(status).end(JSON.stringify({ error: code, message }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  return { port: (server.address() as AddressInfo).port, close };
}

export async function startTangled() {
  const root = tempDir();
  const repositories: Hosted[] = [];
  const users: Account[] = [];
  /** `states` is what Bobbin has indexed; it says that any other pull is open. */
  const bobbin = { down: false, states: new Map<string, string>(), requests: 0 };
  /** The knot's next reply to `lose` is lost, after the write has been made. */
  const faults = { lose: undefined as string | undefined, spindleDown: false };

  function named(path: string): Hosted {
    const found = repositories.find(({ did, owner, name }) =>
      [did, `${owner.handle}/${name}`, `${owner.did}/${name}`].map((known) => known.toLowerCase())
        .includes(path.replace(/^\/?@?|\.git$/g, "").toLowerCase())
    );
    if (!found) throw new XrpcError(404, "RepoNotFound");
    return found;
  }

  /** A key opens only the repositories of the model in whose collection it was published. */
  async function authorizedKeys(offered: string): Promise<string> {
    const holders = await Promise.all(users.map(async (user) => {
      const published = await Promise.all(
        KEYS.map(async ({ model, collection, field }) =>
          (await recordsOf(user, collection)).map(({ value }) => ({ model, key: value[field] }))
        ),
      );
      const held = published.flat().filter(({ key }) => key.includes(offered.replaceAll(" ", "+")));
      const identity = [user.did, ...held.map(({ model }) => model)].join();
      return held.map(({ key }) => `${sshd.authorize(identity, key)}\n`);
    }));
    return holders.flat().join("");
  }

  function guard({ user, command }: Json): string {
    const [did, ...models] = user.split(",");
    const [, service, path] = /^git-(upload|receive)-pack '(.*)'$/.exec(command)!;
    const { collaborators, git, model } = named(path);
    const allowed = models.includes(model) && (service === "upload" || collaborators.includes(did));
    if (!allowed) throw new XrpcError(403, "Forbidden");
    return git.path;
  }

  const knot = await listen(async ({ pathname, search, searchParams }, request, response) => {
    const params = Object.fromEntries(searchParams);
    if (pathname === "/internal/keys") return await authorizedKeys(params.offered);
    if (pathname === "/internal/guard") return guard(params);
    const nsid = /^\/xrpc\/(.*)$/.exec(pathname)?.[1];
    if (nsid === undefined) {
      const [, path, rest] = /^(.*)\/(info\/refs|git-upload-pack)$/.exec(pathname)!;
      if (search.includes("receive-pack")) throw new XrpcError(403, "PushOverSsh");
      request.url = `${named(path).git.path.slice(root.length)}/${rest}${search}`;
      return serveGit(root, request, response);
    }
    if (request.method === "GET") return named(params.repo).query(nsid, params);
    const input = await json(request) as Json;
    const caller = await callerOf(request.headers.authorization, input.repo, nsid);
    if (!caller) throw new XrpcError(401, "AuthenticationRequired");
    const receipt = await named(input.repo).procedure(nsid, input, caller);
    if (faults.lose !== nsid) return receipt;
    faults.lose = undefined;
    throw new XrpcError(502, "UpstreamFailure");
  });

  const index = await listen(async ({ pathname, searchParams }) => {
    bobbin.requests++;
    if (bobbin.down) throw new XrpcError(503, "Unavailable");
    const { uri, repoDid, subject, author } = Object.fromEntries(searchParams);
    const view = (uri: string) => ({ uri, state: bobbin.states.get(uri) ?? "open" });
    if (pathname === "/xrpc/org.tangled.track.getTicketView") return view(uri);
    if (pathname === "/xrpc/sh.tangled.repo.getRepoByRepoDid") {
      const records = await recordsOf(named(repoDid).owner, "sh.tangled.repo");
      return records.find(({ value }) => value.repoDid === repoDid);
    }
    if (pathname !== "/xrpc/sh.tangled.repo.listPulls") throw new XrpcError(404, "MethodNotFound");
    const pulls = await recordsOf(users.find(({ did }) => did === author)!, "sh.tangled.repo.pull");
    const items = pulls.filter(({ value }) => value.target.repo === subject);
    return { items: items.map((pull) => ({ ...pull, ...view(pull.uri) })), cursor: null };
  });

  const spindle = await listen(({ pathname, searchParams }): Json => {
    if (faults.spindleDown) throw new XrpcError(503, "Unavailable");
    if (pathname === "/.well-known/did.json") return spindleDocument(spindle.port);
    const nsid = pathname.replace("/xrpc/", "");
    return queryPipelines(named(searchParams.get("repo")!), nsid, searchParams);
  });

  const [host, knotHost] = [`127.0.0.1:${knot.port}`, `localhost:${knot.port}`];
  const sshd = await startSshd(`http://${host}/internal`);
  const owner = await createAccount("a", "owner");

  /** Publishes a repository in the `org.tangled` model, whatever it has published before. */
  async function declare(hosted: Hosted): Promise<void> {
    const { name, did } = hosted;
    hosted.model = "org.tangled";
    const manifest = {
      declaration: { owner: owner.did, name },
      spindle: spindleDocument(spindle.port).id,
      createdAt: new Date().toISOString(),
    };
    hosted.store("org.tangled.repo.manifest", "self", manifest, owner.did);
    await putRecord(owner, "org.tangled.repo.declaration", name.toLowerCase(), { repo: did });
  }

  return {
    ...{ host, owner, users, bobbin, faults, sshd, declare },
    /** Its entry in `run.forges`. */
    entry: {
      kind: "tangled" as const,
      api: `http://127.0.0.1:${index.port}`,
      pollSeconds: 1,
      ssh: { [knotHost]: sshd.url },
      hostKeys: [sshd.knownHost],
    },
    async createRepository(model: Model, files: Files, branch = "trunk"): Promise<Hosted> {
      const name = `App-${repositories.length + 1}`;
      const did = await createRepositoryDid(`http://${knotHost}`);
      const url = `http://${host}/${owner.handle}/${name}`;
      const git = await createRepository(files, { branch }, root);
      const hosted = new Hosted(model, did, owner, name, url, git);
      repositories.push(hosted);
      const fields = {
        name,
        knot: `http://${knotHost}`,
        repoDid: did,
        spindle: `http://localhost:${spindle.port}`,
      };
      if (model === "org.tangled") await declare(hosted);
      else await putRecord(owner, "sh.tangled.repo", `3lrepository${repositories.length}`, fields);
      return hosted;
    },
    async [Symbol.asyncDispose]() {
      await sshd.stop();
      knot.close();
      index.close();
      spindle.close();
    },
  };
}

export type Tangled = Awaited<ReturnType<typeof startTangled>>;
