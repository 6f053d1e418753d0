import {
  type Json,
  type MergeRequest,
  notFound,
  type Project,
  Rejected,
  type User,
} from "./model.ts";

export interface Call {
  project: Project;
  user: User;
  /** The route's last parameter, unless that is the project. */
  id: string;
  query: URLSearchParams;
  body: Json;
}

/** By method and path under `/api/v4`, as the OpenAPI description spells them. Lists are paged. */
export type Routes = Record<string, (call: Call) => unknown>;

export const TOKEN_ROUTE = "GET /personal_access_tokens/self";

const TIME = "2026-01-01T00:00:00.000Z";
const MAX_TITLE_CHARACTERS = 255;

function requestOf({ project, id }: Call): MergeRequest {
  return project.mergeRequests[Number(id) - 1] ?? notFound("Merge request");
}

function pipelinesOf(project: Project): Json[] {
  return project.pipelines.map(({ sha, ref, status, source = "push" }, index) => {
    const id = index + 1;
    return { id, sha, ref, status, source, web_url: `${project.url}/-/pipelines/${id}` };
  }).reverse();
}

async function shown(project: Project, request: MergeRequest, whole = true): Promise<Json> {
  const { updated: _, notes: __, ...fields } = request;
  const conflicts = request.state === "opened" && !await project.mergedTree(request);
  const refs = [request.source_branch, `refs/merge-requests/${request.iid}/merge`];
  const head = pipelinesOf(project).find(({ ref }) => refs.includes(ref)) ?? null;
  return {
    ...fields,
    source_project_id: project.id,
    target_project_id: project.id,
    web_url: `${project.url}/-/merge_requests/${request.iid}`,
    squash_commit_sha: null,
    has_conflicts: conflicts,
    detailed_merge_status: request.state !== "opened"
      ? "not_open"
      : conflicts
      ? "conflict"
      : "mergeable",
    ...whole && !project.hidesPipelines && { head_pipeline: head },
  };
}

async function reword(project: Project, request: MergeRequest, body: Json): Promise<Json> {
  if ([...body.title ?? ""].length > MAX_TITLE_CHARACTERS) {
    throw new Rejected(400, { message: { title: ["is too long (maximum is 255 characters)"] } });
  }
  const { title, target_branch, state_event } = body;
  project.update(request, { title, target_branch, state: state_event && "closed" });
  const description = body.description && await project.quickActions(request, body.description);
  return await shown(project, project.update(request, { description }));
}

export const ROUTES: Routes = {
  "GET /projects/{id}": ({ project }) => ({
    id: project.id,
    path_with_namespace: project.path,
    web_url: project.url,
    visibility: "private",
    archived: project.archived,
    merge_requests_access_level: "enabled",
  }),

  "GET /projects/{id}/merge_requests": ({ project, query }) =>
    Promise.all(
      project.mergeRequests
        .filter(({ state }) => ["all", state].includes(query.get("state") ?? "all"))
        .filter(({ source_branch: name }) => name === (query.get("source_branch") ?? name))
        .sort((a, b) => query.get("order_by") ? b.updated - a.updated : b.iid - a.iid)
        .map((request) => shown(project, request, false)),
    ),

  async "POST /projects/{id}/merge_requests"({ project, body }) {
    const { source_branch, target_branch, title } = body;
    const twin = project.mergeRequests.find((each) =>
      each.state === "opened" && each.source_branch === source_branch &&
      each.target_branch === target_branch
    );
    if (twin) {
      const reason =
        `Another open merge request already exists for this source branch: !${twin.iid}`;
      throw new Rejected(409, { message: [reason] });
    }
    const sha = await project.head(source_branch);
    if (!sha) throw new Rejected(400, { message: { source_branch: ["does not exist"] } });
    const request: MergeRequest = {
      ...{ source_branch, target_branch, title, sha, description: "", merge_commit_sha: null },
      ...{ iid: project.mergeRequests.length + 1, state: "opened", updated: 0, notes: [] },
    };
    const reply = await reword(project, request, body);
    project.mergeRequests.push(request);
    return reply;
  },

  "GET /projects/{id}/merge_requests/{merge_request_iid}": (call) =>
    shown(call.project, requestOf(call)),

  "PUT /projects/{id}/merge_requests/{merge_request_iid}": (call) =>
    reword(call.project, requestOf(call), call.body),

  async "PUT /projects/{id}/merge_requests/{merge_request_iid}/merge"(call) {
    const { project, body } = call;
    const request = requestOf(call);
    if (request.state !== "opened" || /^draft:/i.test(request.title)) {
      throw new Rejected(405, { message: "405 Method Not Allowed" });
    }
    if (body.sha && body.sha !== request.sha) {
      throw new Rejected(409, {
        message: `SHA does not match HEAD of source branch: ${request.sha}`,
      });
    }
    return await shown(project, await project.merge(request, body.squash));
  },

  "GET /projects/{id}/merge_requests/{noteable_id}/notes": (call) =>
    requestOf(call).notes.map((note, index) => (
      { id: index + 1, created_at: TIME, system: false, internal: false, ...note }
    )),

  async "POST /projects/{id}/merge_requests/{noteable_id}/notes"(call) {
    const request = requestOf(call);
    const body = await call.project.quickActions(request, call.body.body);
    return { id: request.notes.push({ author: call.user, body }), body, author: call.user };
  },

  "GET /projects/{id}/members/all/{user_id}": ({ project, id }) => (
    { id: Number(id), access_level: project.members.get(Number(id)) ?? notFound("Member") }
  ),

  "GET /projects/{id}/pipelines"({ project, query }) {
    if (project.hidesPipelines) throw new Rejected(403, { message: "403 Forbidden" });
    return pipelinesOf(project).filter(({ sha }) => sha === (query.get("sha") ?? sha));
  },

  "GET /projects/{id}/pipelines/{pipeline_id}/jobs": ({ project, id, query }) =>
    (project.pipelines[Number(id) - 1]?.jobs ?? [])
      .map(({ log: _, ...job }, index) => ({
        id: Number(id) * 100 + index,
        allow_failure: false,
        failure_reason: "script_failure",
        web_url: `${project.url}/-/jobs/${Number(id) * 100 + index}`,
        ...job,
      })).filter(({ status }) => status === (query.get("scope") ?? status)),

  "GET /projects/{id}/jobs/{job_id}/trace": ({ project, id }) =>
    (project.pipelines[Math.floor(Number(id) / 100) - 1]?.jobs?.[Number(id) % 100] ??
      notFound("Job")).log ?? "",

  async "GET /projects/{id}/repository/commits/{sha}"({ project, id }) {
    const parents = await project.run("log", "-1", "--format=%P", id).catch(() =>
      notFound("Commit")
    );
    return { id, parent_ids: parents.split(" ") };
  },

  "GET /projects/{id}/repository/merge_base": async ({ project, query }) => ({
    id: await project.run("merge-base", ...query.getAll("refs[]")).catch(() =>
      notFound("Merge Base")
    ),
  }),

  "GET /projects/{id}/repository/branches/{branch}": async ({ project, id }) => (
    { name: id, commit: { id: await project.head(id) ?? notFound("Branch") } }
  ),

  async "DELETE /projects/{id}/repository/branches/{branch}"({ project, id }) {
    await project.run("branch", "--delete", "--force", id).catch(() => notFound("Branch"));
  },
};
