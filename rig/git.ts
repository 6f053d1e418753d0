import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import process from "node:process";
import { output } from "./child.ts";
import { type Files, tempDir, writeFiles } from "./temp.ts";

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_TERMINAL_PROMPT: "0",
  GIT_AUTHOR_NAME: "Rig",
  GIT_AUTHOR_EMAIL: "rig@example.test",
  GIT_COMMITTER_NAME: "Rig",
  GIT_COMMITTER_EMAIL: "rig@example.test",
};

/** Runs git in `cwd`, free of the user's settings, and returns its trimmed stdout. */
export function git(cwd: string, ...args: string[]): Promise<string> {
  return output(["git", ...args], { cwd, env: GIT_ENV });
}

export interface RepositoryOptions {
  /** Its path on the server, without `.git`; it may have slashes. Default: a unique one. */
  name?: string;
  /** The default branch. Default: `main`. */
  branch?: string;
}

export interface Repository {
  /** The bare repository. */
  path: string;
  /** A working copy whose `origin` is `path`. */
  workDir: string;
  branch: string;
  /** Commits `files` on top of `branch`, made from the default one if new, and returns the id. */
  commit(files: Files, options?: { message?: string; branch?: string }): Promise<string>;
}

/** A bare repository under `root` with one commit, holding `files`. */
export async function createRepository(
  files: Files,
  { name = `repo-${randomBytes(4).toString("hex")}`, branch = "main" }: RepositoryOptions = {},
  root: string = tempDir(),
): Promise<Repository> {
  const path = join(root, `${name}.git`);
  const workDir = tempDir();
  await git(root, "init", "--bare", "--initial-branch", branch, path);
  await git(workDir, "init", "--initial-branch", branch);
  await git(workDir, "remote", "add", "origin", path);

  const push = async (changes: Files, message: string, target: string): Promise<string> => {
    writeFiles(workDir, changes);
    await git(workDir, "add", "--all", "--force");
    await git(workDir, "commit", "--quiet", "--allow-empty", "--message", message);
    await git(workDir, "push", "origin", `HEAD:refs/heads/${target}`);
    return git(workDir, "rev-parse", "HEAD");
  };
  await push(files, "First commit", branch);

  const commit: Repository["commit"] = async (changes, options = {}) => {
    const { message = "Change files", branch: target = branch } = options;
    const start = await git(path, "branch", "--list", target) ? target : branch;
    await git(workDir, "fetch", "origin", start);
    await git(workDir, "checkout", "-B", target, "FETCH_HEAD");
    return push(changes, message, target);
  };
  return { path, workDir, branch, commit };
}

export interface GitServerOptions {
  /** Demand these basic credentials. */
  auth?: { username: string; password: string };
  /** With `auth`, let anyone fetch, as a public repository on a forge does. */
  anonymousRead?: boolean;
  /** The address to listen on. Containers reach `rig().gateway`. Default: loopback. */
  host?: string;
}

export interface GitServer extends AsyncDisposable {
  url: string;
  root: string;
  requests: { method: string; url: string; authorization?: string }[];
  createRepository(
    files: Files,
    options?: RepositoryOptions,
  ): Promise<Repository & { url: string }>;
  close(): Promise<void>;
}

/** Serves git's smart HTTP from this process, so git must be run without blocking it. */
export async function startGitServer(options: GitServerOptions = {}): Promise<GitServer> {
  const { auth, anonymousRead, host = "127.0.0.1" } = options;
  const expected = auth &&
    `Basic ${Buffer.from(`${auth.username}:${auth.password}`).toString("base64")}`;
  const root = tempDir();
  const requests: GitServer["requests"] = [];
  const server = createServer((request, response) => {
    const { authorization } = request.headers;
    requests.push({ method: request.method!, url: request.url!, authorization });
    const open = !expected || (anonymousRead && !request.url!.includes("git-receive-pack"));
    if (open || authorization === expected) return serveGit(root, request, response);
    response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
  });
  await once(server.listen(0, host), "listening");
  const url = `http://${host}:${(server.address() as AddressInfo).port}`;
  const close = async (): Promise<void> => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  return {
    url,
    root,
    requests,
    async createRepository(files, options) {
      const repository = await createRepository(files, options, root);
      return { ...repository, url: url + repository.path.slice(root.length) };
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Answers one request with `git http-backend`, for the repositories under `root`. */
export function serveGit(root: string, request: IncomingMessage, response: ServerResponse): void {
  const { pathname, search } = new URL(request.url!, "http://git");
  const header = (name: string): string => String(request.headers[name] ?? "");
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_ENV,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: header("git-protocol"),
      // The backend accepts pushes only from a named user.
      REMOTE_USER: "rig",
      REQUEST_METHOD: request.method,
      PATH_INFO: decodeURIComponent(pathname),
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: header("content-type"),
      HTTP_CONTENT_ENCODING: header("content-encoding"),
    },
  });
  request.pipe(backend.stdin).on("error", () => {});
  response.on("close", () => response.writableFinished || backend.kill());

  let head = Buffer.alloc(0);
  backend.stdout.on("data", function readHead(chunk: Buffer): void {
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf("\r\n\r\n");
    if (end < 0) return;
    backend.stdout.off("data", readHead);
    const lines = head.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((l) => l.split(": ")));
    response.writeHead(parseInt(Status), headers).write(head.subarray(end + 4));
    backend.stdout.pipe(response);
  });
  backend.on("close", () => response.headersSent || response.writeHead(500).end());
}
