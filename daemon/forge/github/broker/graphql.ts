// What a query may read depends on who owns the data, which its text does not say. So this checks the
// shape, and returns the facts that must also be true as needs, which `scope.ts` puts to GitHub.
//
// For `{ repository(owner: "acme", name: "lib") { description } }`, every field is looked up in
// `graph.ts` from the place where it stands, and the one need is that acme/lib be readable: the turn's
// own repository, or a public one.
import { Kind, parse, print, valueFromASTUntyped, visit } from "graphql";
import type { DocumentNode, FieldNode, FragmentDefinitionNode, SelectionSetNode } from "graphql";
import { messageOf } from "../../../../core/errors.ts";
import { isReadable, type Place, stepFrom } from "./graph.ts";
import { base, head, MAY_READ, MAY_WRITE, type Need, needsOfInput, RefusedCall } from "./permit.ts";
import type { FieldRule, WriteRule } from "./permit.ts";

export const MAX_QUERY_TOKENS = 5000;
export const MAX_ROOT_FIELDS = 20;

const ownPull: FieldRule = (id) => ({ kind: "ownPull", id });
const onPull = (fields: WriteRule["fields"]): WriteRule => (
  { fields: { pullRequestId: ownPull, ...fields }, required: ["pullRequestId"] }
);
const MUTATIONS = new Map(Object.entries<WriteRule>({
  createPullRequest: {
    fields: {
      repositoryId: (id: string): Need => ({ kind: "ownRepository", id }),
      headRefName: head,
      baseRefName: base,
      title: "text",
      body: "text",
      draft: "flag",
      maintainerCanModify: "flag",
    },
    required: ["repositoryId", "headRefName", "baseRefName"],
  },
  updatePullRequest: onPull({ title: "text", body: "text", baseRefName: base }),
  markPullRequestReadyForReview: onPull({}),
  convertPullRequestToDraft: onPull({}),
  addComment: { fields: { subjectId: ownPull, body: "text" }, required: ["subjectId"] },
}));
const SKIP = {
  kind: Kind.DIRECTIVE,
  name: { kind: Kind.NAME, value: "skip" },
  arguments: [{
    kind: Kind.ARGUMENT,
    name: { kind: Kind.NAME, value: "if" },
    value: { kind: Kind.BOOLEAN, value: true },
  }],
};

export interface GraphqlCall {
  /** Printed from what was checked, so that GitHub cannot read the text differently. */
  body: { query: string; variables: Record<string, unknown> };
  needs: Need[];
  writes: boolean;
}

/** Decides a GraphQL request by allowlist. */
export function checkGraphql(request: unknown): GraphqlCall {
  const { query, variables: given } = (request ?? {}) as { query?: unknown; variables?: unknown };
  if (typeof query !== "string") throw new RefusedCall("the request needs a query");
  const document = parseQuery(query);
  const fragments = new Map<string, FragmentDefinitionNode>();
  const [operation, ...others] = document.definitions.filter((definition) => {
    if (definition.kind !== Kind.FRAGMENT_DEFINITION) return true;
    fragments.set(definition.name.value, definition);
  });
  if (operation?.kind !== Kind.OPERATION_DEFINITION || others.length > 0) {
    throw new RefusedCall("send one query or mutation at a time");
  }
  if (operation.operation === "subscription") {
    throw new RefusedCall("subscriptions are not available");
  }

  const supplied = new Map(Object.entries(given ?? {}));
  const variables: Record<string, unknown> = Object.create(null);
  for (const { variable: { name }, defaultValue } of operation.variableDefinitions ?? []) {
    if (supplied.has(name.value)) variables[name.value] = supplied.get(name.value);
    else if (defaultValue) variables[name.value] = valueFromASTUntyped(defaultValue);
  }
  const argument = (field: FieldNode, name: string): unknown => {
    const node = field.arguments?.find((argument) => argument.name.value === name);
    return node && valueFromASTUntyped(node.value, variables);
  };
  const text = (field: FieldNode, name: string): string => {
    const value = argument(field, name);
    if (typeof value === "string") return value;
    throw new RefusedCall(`${field.name.value} needs ${name} as a string`);
  };

  /** A fragment is expanded once for each place, which also ends any cycle. */
  const expanded = new Set<string>();
  function* fieldsOf(set: SelectionSetNode, place: string): Generator<FieldNode> {
    for (const selection of set.selections) {
      if (selection.kind === Kind.FIELD) yield selection;
      else if (selection.kind === Kind.INLINE_FRAGMENT) {
        yield* fieldsOf(selection.selectionSet, place);
      } else if (!expanded.has(`${place} ${selection.name.value}`)) {
        expanded.add(`${place} ${selection.name.value}`);
        const fragment = fragments.get(selection.name.value);
        if (!fragment) throw new RefusedCall(`the fragment ${selection.name.value} is not defined`);
        yield* fieldsOf(fragment.selectionSet, place);
      }
    }
  }
  const omitted = new Set<FieldNode>();
  function walk({ selectionSet }: FieldNode, place: Place): void {
    for (const field of selectionSet ? fieldsOf(selectionSet, place) : []) {
      const name = field.name.value;
      const step = field.selectionSet ? stepFrom(place, name) : isReadable(place, name);
      if (!step) throw new RefusedCall(`the field ${name} is not available there: ${MAY_READ}`);
      if (step === "omit") omitted.add(field);
      else if (step !== true) walk(field, step);
    }
  }

  const writes = operation.operation === "mutation";
  const roots = [...fieldsOf(operation.selectionSet, "root")];
  if (roots.length > (writes ? 1 : MAX_ROOT_FIELDS)) {
    throw new RefusedCall("ask for less at a time");
  }
  const needs = roots.flatMap((field): Need[] => {
    const name = field.name.value;
    if (writes) {
      const rule = MUTATIONS.get(name);
      if (rule === undefined) throw new RefusedCall(`${name} is not available: ${MAY_WRITE}`);
      walk(field, "result");
      return needsOfInput(argument(field, "input"), rule);
    }
    if (name === "repository") {
      walk(field, "repository");
      return [{ kind: "readable", repository: `${text(field, "owner")}/${text(field, "name")}` }];
    }
    if (name === "node") {
      walk(field, "content");
      return [{ kind: "readableNode", id: text(field, "id") }];
    }
    if (name === "viewer") walk(field, "name");
    else if (["__type", "__schema", "__typename", "rateLimit"].includes(name)) {
      walk(field, "schema");
    } else throw new RefusedCall(`${name} is not available: ${MAY_READ}`);
    return [];
  });

  // Skipping a field, unlike removing it, leaves every variable and fragment in use.
  const sent = visit(document, {
    Field: (field) => omitted.has(field) ? { ...field, directives: [SKIP] } : undefined,
  });
  return { body: { query: print(sent), variables }, needs, writes };
}

/** Of two things with one name, this check and GitHub might each heed a different one. */
function parseQuery(query: string): DocumentNode {
  let document: DocumentNode;
  try {
    document = parse(query, { noLocation: true, maxTokens: MAX_QUERY_TOKENS });
  } catch (error) {
    throw new RefusedCall(`the query does not parse (${messageOf(error)})`);
  }
  const distinct = (named: readonly { name: { value: string } }[] = []): void => {
    if (new Set(named.map(({ name }) => name.value)).size === named.length) return;
    throw new RefusedCall("the query uses one name twice");
  };
  visit(document, {
    Document: (node) =>
      distinct(node.definitions.filter(({ kind }) => kind === Kind.FRAGMENT_DEFINITION) as []),
    OperationDefinition: (node) => distinct(node.variableDefinitions?.map((v) => v.variable)),
    Field: (node) => distinct(node.arguments),
    ObjectValue: (node) => distinct(node.fields),
  });
  return document;
}
