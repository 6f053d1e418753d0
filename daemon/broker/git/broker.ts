import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import pLimit from "p-limit";
import { messageOf, RadialError } from "../../../core/errors.ts";
import { startGit } from "../../../core/git/run.ts";
import { isLoopbackHost } from "../../../core/network/proxy.ts";
import { type GitSetting, withConfig } from "../../git/environment.ts";
import type { Mirror } from "../../git/mirror.ts";
import { noCommits } from "../../git/snapshot.ts";
import type { Attachment, TurnSite } from "../attachment.ts";
import { readBody, whileConnected } from "../proxy.ts";
import { hasTurnToken } from "../token.ts";
import { LfsServer } from "./lfs.ts";
import { checkUpdates } from "./policy.ts";
import { advertise, FLUSH, packet, readPush, report } from "./protocol.ts";
import { forwardPush, MAX_PUSH_BYTES, type PushTarget } from "./push.ts";

export const MAX_FETCH_REQUEST_BYTES = 8 * 1024 * 1024;
/** A turn's git requests are served this many at a time, since each starts processes here. */
const CONCURRENT_REQUESTS = 2;
const OWN_PATH = "/git/origin.git";
const LFS_PATH = "/git/lfs";
const CALL = /^\/(?:info\/refs\?service=(git-upload-pack|git-receive-pack)|(git-[a-z]+-pack))$/;

export interface GitBrokerOptions {
  site: TurnSite;
  mirror: Mirror;
  /** An `http://` URL for `origin` to show. Git then uses the daemon as its proxy. */
  origin?: string;
  /** Absent for a turn that only reads. */
  push?: PushTarget;
}

/** A turn's `origin`: fetches are served from the mirror, and pushes are checked first. */
export function gitBroker(
  { site, mirror, origin, push }: GitBrokerOptions,
): Pick<Attachment, "route"> & { settings: GitSetting[]; pushRefusal(): string | undefined } {
  const shown = new URL(origin ?? site.endpoint.url + OWN_PATH);
  // Git uses no proxy for a host in NO_PROXY, as loopback is.
  const direct = isLoopbackHost(shown.hostname);
  if (direct) shown.port = new URL(site.endpoint.url).port;
  const url = shown.href;
  const prefixes = [url, new URL(url).pathname, LFS_PATH];
  const lfsUrl = site.endpoint.url + LFS_PATH;
  const lfs = new LfsServer(mirror, site, lfsUrl, push !== undefined);
  const pushed = new Set<string>();
  let pushRefusal: string | undefined;
  const limit = pLimit(CONCURRENT_REQUESTS);

  async function answer(
    path: string,
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const [, listing, call] = CALL.exec(path) ?? [];
    const service = request.method === "GET" ? listing : request.method === "POST" && call;
    const begin = (kind: string): ServerResponse =>
      response.writeHead(200, { "content-type": `application/x-${service}-${kind}` });
    const greeting = packet(`# service=${service}\n`) + FLUSH;

    if (service === "git-upload-pack") {
      const v2 = request.headers["git-protocol"] === "version=2";
      const input = listing ? undefined : await readBody(bodyOf(request), MAX_FETCH_REQUEST_BYTES);
      if (listing) await mirror.refresh(signal);
      else if (input === undefined) {
        throw new RadialError("the fetch request is too large; fetch fewer refs");
      }
      begin(listing ? "advertisement" : "result").write(listing && !v2 ? greeting : "");
      const env = withConfig({ ...mirror.options({}).env, GIT_PROTOCOL: v2 ? "version=2" : "" }, {
        "uploadpack.hideRefs": "refs/radial",
      });
      const flags = listing ? ["--stateless-rpc", "--advertise-refs"] : ["--stateless-rpc"];
      const options = { cwd: "/", env, signal, input: input?.toString() };
      const { child, exited } = startGit(["upload-pack", ...flags, mirror.directory], options);
      child.stdout.pipe(response);
      await exited;
    } else if (service !== "git-receive-pack") {
      throw new RadialError("only git fetch and git push are served here");
    } else if (push === undefined) {
      throw new RadialError("this turn only reads the repository; it cannot push");
    } else if (listing) {
      const snapshot = await mirror.refresh(signal);
      if (snapshot.branches.size === 0) throw noCommits("the repository");
      begin("advertisement").end(greeting + advertise(snapshot.branches));
    } else {
      const { updates, pack } = await readPush(bodyOf(request));
      // Before a large push, git tries an empty one.
      if (updates.length === 0) return void begin("result").end();
      let refusal: string | undefined;
      try {
        const update = checkUpdates(updates, push);
        await forwardPush(mirror, push, { update, pack, pushed, lfs }, signal);
      } catch (error) {
        refusal = messageOf(error);
        await drain(pack);
      }
      pushRefusal = refusal;
      begin("result").end(report(updates, refusal));
    }
  }

  return {
    pushRefusal: () => pushRefusal,
    settings: [
      ["remote.origin.url", url],
      ["remote.origin.proxy", direct ? "" : site.endpoint.url],
      [`http.${url}.extraHeader`, `Authorization: Bearer ${site.token}`],
      // These outrank a `.lfsconfig`.
      ["lfs.url", lfsUrl],
      ["lfs.pushurl", lfsUrl],
      ["lfs.locksverify", "false"],
      ["lfs.transfer.maxretries", "1"],
      // It waits while the daemon downloads, or serves other requests.
      ["lfs.activitytimeout", "0"],
      [`http.${lfsUrl}.extraHeader`, `Authorization: Bearer ${site.token}`],
    ],
    route(request, response): boolean {
      const prefix = prefixes.find((start) => request.url?.startsWith(`${start}/`));
      if (prefix === undefined) return false;
      if (!hasTurnToken(request, site)) {
        refuse(response, "this is not the token of a running turn");
        return true;
      }
      const signal = whileConnected(response, site.signal);
      const path = request.url!.slice(prefix.length);
      const serve = prefix === LFS_PATH ? lfs.answer.bind(lfs) : answer;
      limit(() => serve(path, request, response, signal))
        .catch((error) => {
          if (push && request.url!.endsWith("git-receive-pack")) pushRefusal = messageOf(error);
          refuse(response, messageOf(error));
        });
      return true;
    },
  };
}

function bodyOf(request: IncomingMessage): Readable {
  if (request.headers["content-encoding"] !== "gzip") return request;
  return pipeline(request, createGunzip(), () => {});
}

/** Git reads the verdict only once it has sent everything. */
async function drain(pack: AsyncIterable<Uint8Array>): Promise<void> {
  let size = 0;
  for await (const chunk of pack) if ((size += chunk.length) > MAX_PUSH_BYTES) return;
}

/** Git shows a plain-text reply to its user. */
function refuse(response: ServerResponse, message: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(403, { "content-type": "text/plain" }).end(`${message}\n`);
}
