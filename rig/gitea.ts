// A real Gitea, on loopback with a database of its own.
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { userInfo } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { freePort } from "./atproto.ts";
import { Child, output } from "./child.ts";
import { git } from "./git.ts";
import { program } from "./programs.ts";
import { type Files, tempDir, writeFiles } from "./temp.ts";
import { until } from "./until.ts";

const PASSWORD = "rig-password";
const OWNER = "acme";

// deno-lint-ignore no-explicit-any
type Json = any;

export interface GiteaUser {
  name: string;
  /** It has every scope. */
  token: string;
  /** Calls `/api/v1` as this user. Throws unless the reply is a success. */
  api(method: string, path: string, body?: unknown): Promise<Json>;
  /** Another token, with scopes such as `read:repository`. */
  newToken(scopes: string[]): Promise<string>;
}

export interface GiteaRepository {
  /** `acme/NAME`. */
  path: string;
  /** Its page, which is also its git URL. */
  url: string;
  /** A working copy whose `origin` is the repository, with the owner's token. */
  workDir: string;
}

export interface Gitea extends AsyncDisposable {
  url: string;
  /** `127.0.0.1:PORT`, its key in `run.forges`. */
  host: string;
  /** The administrator, `acme`, who owns the repositories. */
  owner: GiteaUser;
  createUser(name: string): Promise<GiteaUser>;
  /** With one commit on `main`. Private unless told otherwise. */
  createRepository(
    files: Files,
    options?: { name?: string; private?: boolean },
  ): Promise<GiteaRepository>;
}

export async function startGitea(): Promise<Gitea> {
  const port = await freePort();
  const host = `127.0.0.1:${port}`;
  const url = `http://${host}`;
  const home = tempDir({ "app.ini": settings(port) });
  const gitea = [await program("gitea"), "--work-path", home, "--config", join(home, "app.ini")];
  const env = { PATH: process.env.PATH, HOME: home, USER: userInfo().username };
  const server = new Child([...gitea, "web"], { env });
  await server.waitFor("Starting new Web server");
  await until(async () => (await fetch(`${url}/api/v1/version`)).json());
  const account = ["--username", OWNER, "--password", PASSWORD, "--email", "acme@example.test"];
  await output([...gitea, "admin", "user", "create", "--admin", ...account], { env });

  const caller = (authorization: string): GiteaUser["api"] => async (method, path, body) => {
    const headers = { authorization, "content-type": "application/json" };
    const call = { method, headers, body: JSON.stringify(body) };
    const reply = await fetch(`${url}/api/v1${path}`, call);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} answered ${reply.status}: ${text}`);
    return JSON.parse(text || "null");
  };
  async function logIn(name: string): Promise<GiteaUser> {
    const withPassword = caller(`Basic ${Buffer.from(`${name}:${PASSWORD}`).toString("base64")}`);
    const newToken = async (scopes: string[]): Promise<string> =>
      (await withPassword("POST", `/users/${name}/tokens`, { name: unique("token"), scopes })).sha1;
    const token = await newToken(["all"]);
    return { name, token, newToken, api: caller(`token ${token}`) };
  }
  const owner = await logIn(OWNER);

  return {
    url,
    host,
    owner,
    async createUser(username): Promise<GiteaUser> {
      const email = `${username}@example.test`;
      const user = { username, email, password: PASSWORD, must_change_password: false };
      await owner.api("POST", "/admin/users", user);
      return await logIn(username);
    },
    async createRepository(files, options = {}): Promise<GiteaRepository> {
      const wanted = { name: unique("repo"), private: true, ...options };
      const { full_name: path } = await owner.api("POST", "/user/repos", wanted);
      const workDir = tempDir();
      writeFiles(workDir, files);
      await git(workDir, "init", "--initial-branch", "main");
      await git(workDir, "remote", "add", "origin", `http://x:${owner.token}@${host}/${path}.git`);
      await git(workDir, "add", "--all", "--force");
      await git(workDir, "commit", "--allow-empty", "--message", "First commit");
      await git(workDir, "push", "--set-upstream", "origin", "main");
      // Gitea takes note of a push from a queue.
      await until(async () => !(await owner.api("GET", `/repos/${path}`)).empty);
      return { path, url: `${url}/${path}`, workDir };
    },
    [Symbol.asyncDispose]: async () => void await server.stop("SIGKILL"),
  };
}

function unique(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString("hex")}`;
}

/** Gitea's defaults, but for what would reach the network or slow a test down. */
function settings(port: number): string {
  return `
RUN_USER = ${userInfo().username}
; The rig may need root for its engine.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
logger.router.MODE =
`;
}
