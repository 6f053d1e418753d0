// A stand-in for GitLab: real git over HTTP, and the part of the REST API that Radial calls.
// Every project is private. Disposal throws if a call or a reply was off the API's description.
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { createRepository, serveGit } from "../git.ts";
import { listen } from "../listen.ts";
import { type Files, tempDir } from "../temp.ts";
import { checkExchange } from "./description.ts";
import { type Json, notFound, Project, Rejected, ROLES, type User } from "./model.ts";
import { ROUTES, type Routes, TOKEN_ROUTE } from "./routes.ts";

const DEFAULT_PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 100;

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

interface Grant {
  user: User;
  scopes: string[];
}

export type GitLab = Awaited<ReturnType<typeof startGitLab>>;

export async function startGitLab(moreRoutes: Routes = {}) {
  const root = tempDir();
  const projects: Project[] = [];
  const grants = new Map<string, Grant>();
  /** API calls only. `route` is the key of the one that answered. */
  const calls: (Reply & { method: string; path: string; route?: string; sent: Json })[] = [];
  /** Given, one each, to the next API calls in place of their answers. */
  const scripted: Reply[] = [];
  const faults: string[] = [];
  let users = 0;

  const createUser = (username: string): User => ({ id: ++users, username });
  function newToken(user: User, scopes: string[]): string {
    const token = `glpat-${randomBytes(15).toString("hex")}`;
    grants.set(token, { user, scopes });
    return token;
  }
  const owner = createUser("acme");

  function visible(path: string, user: User): Project | undefined {
    return projects.find((project) =>
      project.path.toLowerCase() === path.toLowerCase() && project.members.has(user.id)
    );
  }

  async function api(request: IncomingMessage, body: Json): Promise<Reply & { route: string }> {
    const { method, headers: { authorization = "", "private-token": token } } = request;
    const { pathname, searchParams: query } = new URL(request.url!, server.url);
    const grant = grants.get(String(token ?? authorization.replace(/^Bearer /, "")));
    if (!grant) throw new Rejected(401, { message: "401 Unauthorized" });
    const { user, scopes } = grant;
    const asked = `${method} ${pathname.replace("/api/v4", "")}`;
    if (asked === TOKEN_ROUTE) {
      return { route: asked, status: 200, body: { scopes, user_id: user.id } };
    }
    if (!scopes.includes("api") && !(method === "GET" && scopes.includes("read_api"))) {
      throw new Rejected(403, {
        error: "insufficient_scope",
        error_description:
          "The request requires higher privileges than provided by the access token.",
      });
    }
    for (const [route, handle] of Object.entries({ ...ROUTES, ...moreRoutes })) {
      const match = new RegExp(`^${route.replace(/\{\w+\}/g, "([^/]+)")}$`).exec(asked);
      if (!match) continue;
      const [path, id = ""] = match.slice(1).map(decodeURIComponent);
      const project = visible(path, user) ?? notFound("Project");
      await project.refresh();
      let value;
      try {
        value = await handle({ project, user, id, query, body });
      } catch (error) {
        if (error instanceof Rejected) return { route, status: error.status, body: error.body };
        throw error;
      }
      if (value === undefined) return { route, status: 204 };
      if (!Array.isArray(value)) {
        return { route, status: method === "POST" ? 201 : 200, body: value };
      }
      const size = Math.min(Number(query.get("per_page") ?? DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE);
      const page = Number(query.get("page") ?? 1);
      const more = value.length > page * size;
      query.set("page", String(more ? page + 1 : 1));
      const link = `<${server.url}${pathname}?${query}>; rel="${more ? "next" : "first"}"`;
      const items = value.slice((page - 1) * size, page * size);
      return { route, status: 200, headers: { link }, body: items };
    }
    throw new Rejected(404, { error: "404 Not Found" });
  }

  function git(request: IncomingMessage, response: ServerResponse): unknown {
    const [, path, suffix, rest] =
      /^\/(.+?)(\.git)?(\/(?:info\/refs|git-).*)$/.exec(request.url!) ??
        [];
    if (path === undefined) return response.writeHead(404).end();
    if (!suffix) {
      return response.writeHead(301, { location: `${server.url}/${path}.git${rest}` }).end();
    }
    const basic = Buffer.from(
      request.headers.authorization?.slice("Basic ".length) ?? "",
      "base64",
    );
    const grant = grants.get(basic.toString().split(":")[1]);
    const pushing = rest.includes("receive-pack");
    const enough = ["api", "write_repository", ...pushing ? [] : ["read_repository"]];
    if (!grant?.scopes.some((scope) => enough.includes(scope))) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="GitLab"' }).end();
    }
    const project = visible(path, grant.user);
    if (!project) return response.writeHead(404).end();
    if (pushing && (project.archived || project.members.get(grant.user.id)! < ROLES.developer)) {
      return response.writeHead(403, { "content-type": "text/plain" })
        .end("You are not allowed to upload code.");
    }
    request.url = `/${project.path}.git${rest}`;
    return serveGit(root, request, response);
  }

  const server = await listen(async (request, response) => {
    const { method = "", url: path = "" } = request;
    if (!path.startsWith("/api/v4/")) return git(request, response);
    const sent = JSON.parse(await text(request).catch(() => "") || "null");
    const reply = scripted.shift() ??
      await api(request, sent).catch((error): Reply =>
        error instanceof Rejected
          ? { status: error.status, body: error.body }
          : { status: 500, body: { message: String(error) } }
      );
    calls.push({ method, path, sent, ...reply });
    const { route } = calls.at(-1)!;
    try {
      const query = new URL(path, server.url).searchParams;
      if (route) checkExchange({ ...reply, route, query, sent });
    } catch (error) {
      faults.push(`${method} ${path}: ${(error as Error).message}`);
    }
    const plain = typeof reply.body === "string";
    const type = plain ? "text/plain" : "application/json";
    response.writeHead(reply.status, { "content-type": type, ...reply.headers });
    response.end(plain ? reply.body : JSON.stringify(reply.body));
  });

  return {
    url: server.url,
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      if (faults.length > 0) throw new Error(`off GitLab's description:\n${faults.join("\n")}`);
    },
    host: new URL(server.url).host,
    owner,
    /** The owner's, with the scope `api`. */
    token: newToken(owner, ["api"]),
    calls,
    scripted,
    createUser,
    newToken,
    /** `path` may name subgroups, as in `acme/web/app`. */
    async createProject(path: string, files: Files): Promise<Project> {
      const repository = await createRepository(files, { name: path }, root);
      const project = new Project(projects.length + 1, path, `${server.url}/${path}`, repository);
      project.members.set(owner.id, ROLES.maintainer);
      projects.push(project);
      return project;
    },
  };
}
