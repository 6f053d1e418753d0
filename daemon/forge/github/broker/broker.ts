import type { IncomingMessage, ServerResponse } from "node:http";
import pLimit from "p-limit";
import { messageOf } from "../../../../core/errors.ts";
import { isGitHubCloud } from "../../../../core/forge/github.ts";
import { withHarmlessCode } from "../../bot-commands.ts";
import type { GitHubRepository } from "../pulls.ts";
import type { Attachment, TurnSite } from "../../../broker/attachment.ts";
import { answerJson, readBody, whileConnected } from "../../../broker/proxy.ts";
import { hasTurnToken } from "../../../broker/token.ts";
import { RefusedCall } from "./permit.ts";
import { checkRest } from "./rest.ts";
import { checkNeed, type OwnWork } from "./scope.ts";

export const MAX_GH_CALLS = 1000;
export const MAX_GH_WRITES = 30;
export const MAX_GH_REQUEST_BYTES = 1024 * 1024;
export const MAX_GH_REPLY_BYTES = 32 * 1024 * 1024;
const CONCURRENT_CALLS = 2;
const SENT_HEADERS = ["accept", "graphql-features", "x-github-api-version"];
/** A private repository's JSON holds short-lived tokens that would outlast the turn's own. */
const CLONE_TOKEN = /("temp_clone_token": ?")[^"]*|("download_url": ?"[^"?]*)\?token=[^"]*/g;

export interface GhBrokerOptions {
  site: TurnSite;
  repository: GitHubRepository;
  /** Absent for a turn that only reads. */
  own?: OwnWork;
}

/** Answers a turn's `gh`, adding the operator's token to the calls that the allowlist admits. */
export function ghBroker({ site, repository, own }: GhBrokerOptions): Attachment["route"] {
  const { hostname } = new URL(repository.web);
  const apiHost = isGitHubCloud(hostname) ? `api.${hostname}` : hostname;
  const limit = pLimit(CONCURRENT_CALLS);
  const left = { calls: MAX_GH_CALLS, writes: MAX_GH_WRITES };

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const signal = whileConnected(response, site.signal);
    if (!hasTurnToken(request, site)) throw new RefusedCall("this is not a running turn's token");
    const { method = "GET", url = "" } = request;
    const target = url.replace(/^\/api(\/v3)?(?=\/)/, "");
    const body = await readJson(request);
    const graph = method === "POST" && target === "/graphql" &&
      (await import("./graphql.ts")).checkGraphql(body);
    const call = graph
      ? { path: target, download: false, ...graph }
      : { body, ...checkRest(method, target, body) };

    if ((left.calls -= Math.max(call.needs.length, 1)) < 0 || (call.writes && left.writes <= 0)) {
      throw new RefusedCall("this turn has used up its calls to the forge; finish without more");
    }
    for (const need of call.needs) await checkNeed(need, repository, own, signal);
    if (call.writes) {
      if (!own?.holds()) throw new RefusedCall("this turn no longer holds its request");
      left.writes--;
    }
    const headers = SENT_HEADERS.filter((name) => request.headers[name])
      .map((name) => [name, String(request.headers[name])]);
    const send = (body: unknown): Promise<Response> =>
      repository.api.send({
        method,
        path: call.path,
        body: method === "GET" || method === "HEAD" ? undefined : body,
        headers: Object.fromEntries(headers),
        // An issue that was transferred redirects to a repository that nobody checked.
        redirect: call.download ? "follow" : "manual",
        signal,
      });
    let reply = await send(call.body);
    if (graph) {
      const said = await reply.clone().json().catch(() => {});
      const query = (await import("./scopes.ts")).withoutRefusedFields(graph.body.query, said);
      if (query) reply = await send({ ...graph.body, query });
    }
    await pass(reply, response, `https://${apiHost}${url.split("?")[0]}`);
  }

  return (request, response) => {
    if (request.headers.host !== apiHost) return false;
    limit(answer, request, response).catch((error) => {
      const refused = error instanceof RefusedCall;
      const message = refused ? `Radial refused this: ${error.message}.` : messageOf(error);
      // gh prints a GraphQL error plainly, and any other status as escaped JSON.
      if (request.url?.endsWith("/graphql")) answerJson(response, 200, { errors: [{ message }] });
      else answerJson(response, refused ? 403 : 503, { message });
    });
    return true;
  };
}

/** Code in a `body` is made harmless first, so that what is checked is what is sent. */
async function readJson(request: IncomingMessage): Promise<unknown> {
  const bytes = await readBody(request, MAX_GH_REQUEST_BYTES);
  if (bytes === undefined) throw new RefusedCall("the request is over 1 MiB");
  try {
    return bytes.length === 0 ? undefined : JSON.parse(
      bytes.toString(),
      (key, value) => key === "body" && typeof value === "string" ? withHarmlessCode(value) : value,
    );
  } catch {
    throw new RefusedCall("the request's body is not JSON");
  }
}

/** Of the headers, only the type and the page links go back. The rest describe the operator. */
async function pass(reply: Response, response: ServerResponse, asked: string): Promise<void> {
  const bytes = reply.body ? await readBody(reply.body, MAX_GH_REPLY_BYTES) : "";
  if (bytes === undefined) throw new RefusedCall("the reply is over 32 MiB; ask for less");
  const type = reply.headers.get("content-type") ?? "application/octet-stream";
  // GitHub's own links name the repository by number, which the allowlist does not take.
  const link = reply.headers.get("link")?.replace(/<[^?>]*/g, () => `<${asked}`);
  response.writeHead(reply.status, { "content-type": type, ...link && { link } });
  response.end(/json/.test(type) ? bytes.toString().replace(CLONE_TOKEN, "$1$2") : bytes);
}
