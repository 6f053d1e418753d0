// What a spindle tells anyone, as the `ci.queryPipelines` lexicon of each model describes it.
import type { Json } from "./atproto.ts";
import { type Hosted, XrpcError } from "./knot.ts";

export function spindleDocument(port: number): Json {
  const serviceEndpoint = `http://localhost:${port}`;
  const service = [{ id: "#tangled_spindle", type: "TangledSpindle", serviceEndpoint }];
  return { id: `did:web:localhost%3A${port}`, service };
}

export function queryPipelines(hosted: Hosted, nsid: string, query: URLSearchParams): Json {
  if (nsid !== `${hosted.model}.ci.queryPipelines`) throw new XrpcError(404, "MethodNotFound");
  const [commits, limit] = [query.getAll("commits"), Number(query.get("limit") ?? 50)];
  if (!(limit >= 1 && limit <= 250)) throw new XrpcError(400, "InvalidRequest");
  const all = hosted.pipelines.map(({ commit, event, workflows }, at) => ({
    id: `${at}`,
    repo: hosted.did,
    commit,
    trigger: { $type: `${hosted.model}.event.${event}` },
    workflows: Object.entries(workflows).map(([id, run]) => ({ id, name: id, ...run })),
  })).filter(({ commit }) => commits.length === 0 || commits.includes(commit)).reverse();
  return { pipelines: all.slice(0, limit), total: all.length };
}
