import { execute, getNullableType, isEnumType, isLeafType, isListType } from "graphql";
import { type GraphQLFieldResolver, isNonNullType, parse, validate } from "graphql";
import { TypeInfo, visit, visitWithTypeInfo } from "graphql";
import {
  FULL_GRANTS,
  type HostedRepository,
  NOT_ACCESSIBLE,
  OPERATOR,
  type Pull,
  Rejected,
} from "./model.ts";
import { graphSchema, type Json } from "./schemas.ts";

const BLANKS: Json = { Int: 0, Float: 0, Boolean: false, DateTime: "2026-01-01T00:00:00Z" };

/** A field that the model lacks is null, or blank where the published schema forbids null. */
const fieldResolver: GraphQLFieldResolver<Json, unknown> = (source, args, _, info) => {
  const value = source[info.fieldName];
  if (value !== undefined) return typeof value === "function" ? value(args) : value;
  const type = getNullableType(info.returnType);
  if (!isNonNullType(info.returnType)) return null;
  if (isListType(type)) return [];
  if (isEnumType(type)) return type.getValues()[0].value;
  return isLeafType(type) ? BLANKS[type.name] ?? "" : {};
};

const connection = (nodes: unknown[]) => ({ nodes, totalCount: nodes.length });

/** The one state of all of a commit's CI, in which a workflow's later run replaces its earlier. */
function rollupOf(repository: HostedRepository, oid: string): Json {
  const checks = repository.checkRuns.get(oid) ?? [];
  const states = [
    ...checks.filter(({ run }) =>
      !run || !checks.some((it) => it.run?.workflow_id === run.workflow_id && it.run.id > run.id)
    ).map(({ conclusion }) => conclusion ?? "pending"),
    ...(repository.statuses.get(oid) ?? []).map(({ state }) => state),
  ];
  if (states.length === 0) return null;
  if (states.some((state) => !/success|skipped|neutral|pending/.test(state))) {
    return { state: "FAILURE" };
  }
  return { state: states.includes("pending") ? "PENDING" : "SUCCESS" };
}

/** Runs a request against GitHub's published schema. `faults` are those GitHub would not have. */
export async function answerGraphql(
  repositories: HostedRepository[],
  request: Json,
  grants = FULL_GRANTS,
) {
  const user = (login: string): Json => ({
    __typename: "User",
    id: `U_${login}`,
    login,
    repositories: () => connection(repositories.map(repositoryNode)),
  });

  function repositoryNode(repository: HostedRepository): Json {
    const [owner, name] = repository.fullName.split("/");
    const pull = ({ number }: Json) => {
      if (repository.pulls[number - 1]) return pullNode(repository, repository.pulls[number - 1]);
      throw new Rejected(`Could not resolve to a PullRequest with the number of ${number}.`);
    };
    return {
      __typename: "Repository",
      id: repository.id,
      name,
      nameWithOwner: repository.fullName,
      description: `About ${repository.fullName}`,
      url: repository.url,
      owner: user(owner),
      isPrivate: repository.isPrivate,
      hasIssuesEnabled: true,
      viewerPermission: "ADMIN",
      tempCloneToken: "made-up-clone-token",
      defaultBranchRef: { name: repository.git.branch },
      object: ({ oid }: Json) => ({
        __typename: "Commit",
        statusCheckRollup: () =>
          grants.lacks.includes("statuses")
            ? new Rejected(NOT_ACCESSIBLE)
            : rollupOf(repository, oid),
      }),
      pullRequest: pull,
      issueOrPullRequest: pull,
      pullRequests: ({ headRefName, states }: Json) =>
        connection(
          repository.pulls.toReversed()
            .filter(({ head }) => head === (headRefName ?? head))
            .filter(({ state }) => states?.includes(state.toUpperCase()) ?? true)
            .map((pull) => pullNode(repository, pull)),
        ),
    };
  }

  function pullNode(repository: HostedRepository, pull: Pull): Json {
    const oid = async () => (await repository.heads()).get(pull.head) ?? "";
    const checks = async () =>
      (repository.checkRuns.get(await oid()) ?? []).map(({ name, conclusion }) =>
        grants.fineGrained ? new Rejected(NOT_ACCESSIBLE) : ({
          __typename: "CheckRun",
          name,
          status: conclusion ? "COMPLETED" : "IN_PROGRESS",
          conclusion: conclusion?.toUpperCase(),
        })
      );
    const statusCheckRollup = { contexts: async () => connection(await checks()) };
    return {
      ...pull,
      __typename: "PullRequest",
      state: pull.state.toUpperCase(),
      isDraft: pull.draft,
      headRefName: pull.head,
      headRefOid: oid,
      baseRefName: pull.base,
      mergeable: "MERGEABLE",
      mergeStateStatus: "CLEAN",
      author: user(OPERATOR),
      repository: () => repositoryNode(repository),
      headRepository: () => repositoryNode(repository),
      headRepositoryOwner: user(repository.fullName.split("/")[0]),
      comments: connection(pull.comments.map((body) => ({ body, author: user(OPERATOR) }))),
      commits: connection([{ commit: { oid, statusCheckRollup } }]),
    };
  }

  function findPull(id: string): [HostedRepository, Pull] {
    for (const repository of repositories) {
      const pull = repository.pulls.find((pull) => pull.id === id);
      if (pull) return [repository, pull];
    }
    throw new Rejected(`Could not resolve to a node with the global id of '${id}'.`);
  }
  const change = (id: string, changes: Partial<Pull>) => {
    const [repository, pull] = findPull(id);
    return { pullRequest: pullNode(repository, repository.update(pull, changes)) };
  };

  const rootValue = {
    viewer: user(OPERATOR),
    node: ({ id }: Json) => {
      const repository = repositories.find((repository) => repository.id === id);
      return repository ? repositoryNode(repository) : pullNode(...findPull(id));
    },
    repository({ owner, name }: Json) {
      const wanted = `${owner}/${name}`.toLowerCase();
      const found = repositories.find(({ fullName }) => fullName.toLowerCase() === wanted);
      if (found) return repositoryNode(found);
      throw new Rejected(`Could not resolve to a Repository with the name '${wanted}'.`);
    },
    createPullRequest({ input }: Json) {
      const repository = repositories.find(({ id }) => id === input.repositoryId)!;
      const fields = { ...input, head: input.headRefName, base: input.baseRefName };
      return { pullRequest: pullNode(repository, repository.openPull(fields)) };
    },
    updatePullRequest: ({ input: { pullRequestId, title, body, baseRefName } }: Json) =>
      change(pullRequestId, { title, body, base: baseRefName }),
    markPullRequestReadyForReview: ({ input }: Json) =>
      change(input.pullRequestId, { draft: false }),
    closePullRequest: ({ input }: Json) => change(input.pullRequestId, { state: "closed" }),
    async mergePullRequest({ input }: Json) {
      const [repository, pull] = findPull(input.pullRequestId);
      return { pullRequest: pullNode(repository, await repository.merge(pull)) };
    },
    addComment({ input }: Json) {
      const [, pull] = findPull(input.subjectId);
      const url = `${pull.url}#issuecomment-${pull.comments.push(input.body)}`;
      return { commentEdge: { node: { url } } };
    },
  };

  const schema = await graphSchema();
  const document = parse(request.query);
  // Scopes are checked against the query's text, whether or not there is any team.
  const unscoped: Json[] = [];
  const types = new TypeInfo(schema);
  visit(
    document,
    visitWithTypeInfo(types, {
      Field({ name: { value }, loc }) {
        const ofOrganization = /^(Team|Organization)$/.test(types.getParentType()?.name ?? "");
        if (grants.readsOrg || !ofOrganization || value === "__typename") return;
        const { line, column } = loc!.startToken;
        const message = `The '${value}' field requires one of the following scopes: ['read:org']`;
        unscoped.push({ type: "INSUFFICIENT_SCOPES", locations: [{ line, column }], message });
      },
    }),
  );
  if (unscoped.length > 0) return { result: { errors: unscoped }, faults: [] };
  // GitHub lets two types' fields of one name differ in type, and gh relies on that.
  const invalid = validate(schema, document).filter(({ message }) => !/conflict/.test(message));
  const result = invalid.length > 0 ? { errors: invalid } : await execute({
    schema,
    document,
    rootValue,
    fieldResolver,
    variableValues: request.variables,
  });
  const faults = (result.errors ?? []).filter((error) =>
    !(error.originalError instanceof Rejected)
  );
  return { result, faults: faults.map(({ message }) => message) };
}
