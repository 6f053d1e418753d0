// What can be found in one goal or project. It is read from the fold, so only what counts is there.
import { artifactsOf } from "../fold/units.ts";
import type { Entry, Placed, ProjectView, TargetView } from "../fold/views.ts";

export const SEARCH_KINDS = [
  "goal",
  "request",
  "artifact",
  "review",
  "message",
  "comment",
  "check",
  "project",
] as const;

export type SearchKind = (typeof SEARCH_KINDS)[number];

/** Its letters are random, so a search for a short word would find it. */
const RECORD_URI = /at:\/\/[^\s)]+/g;

export interface Described extends Entry, Placed {
  kind: SearchKind;
  title?: string;
  labels?: string[];
  /** Of a request or an artifact, or of the artifact that a review or a check is about. */
  type?: string;
  version?: number;
  /** The id of the artifact that a review or a check is about. */
  about?: string;
  /** An artifact that is not the latest version of its unit. */
  superseded?: boolean;
}

export interface Document {
  described: Described;
  text: string;
}

export function documentsOf(target: TargetView, project: ProjectView): Document[] {
  const { goal, requests, units, messages, blessings } = target;
  const placed = { target: target.uri, goal: goal?.uri, project: project.uri };
  const documents: Document[] = [];
  const add = (
    { uri, cid, id, author, createdAt }: Entry,
    details: Omit<Described, keyof Entry | keyof Placed>,
    texts: () => (string | undefined)[],
  ): void =>
    void documents.push({
      described: { uri, cid, id, author, createdAt, ...details, ...placed },
      // Put off, since most documents are in the index already and their texts may be long.
      get text() {
        return texts().filter(Boolean).join("\n").replace(RECORD_URI, "").replaceAll("\0", " ");
      },
    });

  if (goal) {
    const text = [goal.body, goal.issue?.key, goal.issue?.body].filter(Boolean).join("\n\n");
    add(goal, { kind: "goal", title: goal.title, labels: goal.labels }, () => [text]);
  } else add(project, { kind: "project", title: project.name }, () => [project.gitUrl]);
  for (const request of requests) {
    if (request.state === "retracted") continue;
    add(request, { kind: "request", type: request.type }, () => [request.body]);
  }
  for (const artifact of artifactsOf(units)) {
    const { id: about, type, version, title, head, reviews, checks, responses } = artifact;
    const details = { type, version, title, superseded: !head || undefined };
    add(
      artifact,
      { kind: "artifact", ...details },
      () => [artifact.body, ...responses?.map((it) => it.note) ?? []],
    );
    for (const review of reviews) {
      add(
        review,
        { kind: "review", type, version, about },
        () => [review.body, ...review.findings.flatMap((it) => [it.path, it.body, it.suggestion])],
      );
    }
    if (!checks) continue;
    const failures = checks.results.filter(({ exitCode }) => exitCode !== 0);
    const output = (): string[] => failures.flatMap(({ name, output }) => [name, output]);
    add(checks, { kind: "check", type, version, about }, output);
  }
  for (const message of messages) add(message, { kind: "message" }, () => [message.body]);
  for (const blessing of blessings) add(blessing, { kind: "comment" }, () => [blessing.body]);
  return documents;
}
