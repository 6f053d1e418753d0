// A stand-in for GitHub: real git over HTTP, GraphQL run against the published schema, and REST
// calls and replies checked against the published OpenAPI description. `grants` limits its one token.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createRepository, serveGit } from "../git.ts";
import { type Files, tempDir } from "../temp.ts";
import { answerGraphql } from "./graph.ts";
import { FULL_GRANTS, HostedRepository, NOT_ACCESSIBLE, Rejected } from "./model.ts";
import { page, ROUTES } from "./rest.ts";
import { type Json, restSchema } from "./schemas.ts";

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

export async function startGitHub({ address = "127.0.0.1" } = {}) {
  const schema = await restSchema();
  const root = tempDir();
  const token = `ghp_${randomBytes(18).toString("hex")}`;
  const repositories: HostedRepository[] = [];
  /** API calls only. */
  const calls: { method: string; path: string; status: number; body: Json }[] = [];
  /** Where a call or a reply broke the published schemas. Disposal throws if there is any. */
  const faults: string[] = [];
  /** Given, one each, to the next API calls in place of their answers. */
  const scripted: Reply[] = [];
  const grants = { ...FULL_GRANTS };

  function checkGranted(route: string): void {
    const needs = {
      pulls: /^(POST|PATCH) .*(pulls|issues)/,
      actions: /\/actions\//,
      statuses: /\/status$/,
    };
    const refused = grants.fineGrained &&
      (route.endsWith("/check-runs") ||
        Object.entries(needs).some(([name, routes]) =>
          grants.lacks.includes(name as "pulls") && routes.test(route)
        ));
    if (refused) throw new Rejected(NOT_ACCESSIBLE, 403);
  }

  function visible(path: string, signedIn: boolean): HostedRepository | undefined {
    return repositories.find(({ fullName, formerName, isPrivate }) =>
      (signedIn || !isPrivate) &&
      [fullName, formerName].some((name) => name?.toLowerCase() === path.toLowerCase())
    );
  }

  async function api(request: IncomingMessage, body: Json, signedIn: boolean): Promise<Reply> {
    const { pathname, searchParams: query } = new URL(request.url!, url);
    if (!signedIn && (request.headers.authorization || request.method !== "GET")) {
      return { status: 401, body: { message: "Bad credentials" } };
    }
    if (pathname === "/api/graphql") {
      const answer = await answerGraphql(repositories, body, grants);
      faults.push(...answer.faults);
      return { status: 200, body: answer.result };
    }
    if (pathname === "/api/v3/") return { status: 200, body: schema.reply("GET /", 200, {}) };
    if (pathname === "/api/v3/meta") {
      // Only an Enterprise Server has this field, and gh picks its queries by it.
      return { status: 200, body: { installed_version: "3.19.0" } };
    }
    for (const [route, handle] of Object.entries(ROUTES)) {
      const pattern = route.replace(" ", " /api/v3").replace(/\{ref\}$/, "(.+)").replace(
        /\{\w+\}/g,
        "([^/]+)",
      );
      const [, owner, name, id] =
        new RegExp(`^${pattern}$`).exec(`${request.method} ${pathname}`) ??
          [];
      const repository = visible(`${owner}/${name}`, signedIn);
      if (repository === undefined) continue;
      if (`${owner}/${name}` === repository.formerName) {
        const location = url + request.url!.replace(repository.formerName, repository.fullName);
        return { status: request.method === "GET" ? 301 : 307, headers: { location } };
      }
      checkGranted(route);
      schema.request(route, query, body);
      const accept = request.headers.accept ?? "";
      const value = await handle({ repository, id, query, body, accept });
      if (value === undefined) return { status: 204 };
      if (typeof value === "string") return { status: 200, body: value };
      const status = request.method === "POST" ? 201 : 200;
      if (!Array.isArray(value)) return { status, body: schema.reply(route, status, value) };
      const items = page(value, query);
      query.set("page", String(Number(query.get("page") ?? 1) + 1));
      const link = `<${url}/api/v3/repositories/1/pulls?${query}>; rel="next"`;
      const headers = page(value, query).length > 0 ? { link } : undefined;
      return { status, headers, body: schema.reply(route, status, items) };
    }
    throw new Rejected("Not Found");
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", url: path = "", headers: { authorization = "" } } = request;
    const accepted = [
      `Bearer ${token}`,
      `token ${token}`,
      `Basic ${btoa(`x-access-token:${token}`)}`,
    ];
    const signedIn = accepted.includes(authorization);
    if (!path.startsWith("/api/")) {
      const [, name = "", rest] = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/.*)$/.exec(path) ?? [];
      const repository = visible(name, signedIn);
      if (!repository || (!signedIn && rest.includes("receive-pack"))) {
        response.writeHead(signedIn ? 404 : 401, { "www-authenticate": 'Basic realm="GitHub"' });
        return void response.end();
      }
      if (
        rest.includes("receive-pack") && (!repository.canPush || grants.lacks.includes("contents"))
      ) {
        response.writeHead(403, { "content-type": "text/plain" });
        return void response.end("Write access to repository not granted.\n");
      }
      request.url = `/${repository.fullName}.git${rest}`;
      return serveGit(root, request, response);
    }
    const sent = await text(request).catch(() => undefined);
    // The caller went away part-way through.
    if (sent === undefined) return;
    const body = JSON.parse(sent || "null") ?? undefined;
    const reply: Reply = scripted.shift() ?? await api(request, body, signedIn).catch((error) => {
      if (!(error instanceof Rejected)) faults.push(`${method} ${path}: ${error.message}`);
      return {
        status: error.status ?? 422,
        body: { message: error.message },
      };
    });
    const plain = typeof reply.body === "string";
    const content = plain ? String(reply.body) : JSON.stringify(reply.body ?? {});
    const etag = `W/"${createHash("sha1").update(content).digest("hex")}"`;
    const same = reply.status === 200 && request.headers["if-none-match"] === etag;
    const status = same ? 304 : reply.status;
    calls.push({ method, path, status, body });
    const type = plain ? "text/plain" : "application/json; charset=utf-8";
    response.writeHead(status, { etag, "content-type": type, ...reply.headers });
    response.end(same ? undefined : content);
  }

  const server = createServer(serve);
  await once(server.listen(0, address), "listening");
  const host = `${address}:${(server.address() as AddressInfo).port}`;
  const url: string = `http://${host}`;
  return {
    url,
    token,
    calls,
    scripted,
    grants,
    /** For `run.forges`, and for the daemon's environment. */
    forges: { [host]: { kind: "github" as const, api: `${url}/api/v3` } },
    env: { GH_ENTERPRISE_TOKEN: token },
    async createRepository(name: string, files: Files, { isPrivate = true, branch = "main" } = {}) {
      const git = await createRepository(files, { name, branch }, root);
      const repository = new HostedRepository(name, `${url}/${name}`, isPrivate, git);
      repositories.push(repository);
      return repository;
    },
    async [Symbol.asyncDispose]() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      if (faults.length > 0) throw new Error(`off GitHub's schemas:\n${faults.join("\n")}`);
    },
  };
}
