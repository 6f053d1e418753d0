import { z } from "zod";
import { diffArtifacts } from "../operations/diff.ts";
import * as reading from "../operations/reading.ts";
import { obstacle, waitForRequest } from "../operations/waiting.ts";
import { DEFAULT_LIMIT } from "../options.ts";
import { handleOf } from "../people.ts";
import { listSpaces } from "../scope.ts";
import type { Toolbox } from "./toolbox.ts";

const MAX_LIMIT = 500;
/** Under the minute after which clients usually give up on a call. */
const DEFAULT_WAIT_SECONDS = 45;
const MAX_WAIT_SECONDS = 3600;

const limit = z.int().min(1).max(MAX_LIMIT).default(DEFAULT_LIMIT);
const goal = z.string().describe("A goal's id, URI or whole title");
const place = {
  goal: goal.optional(),
  project: z.string().optional().describe("A project's name"),
};

function listed<T>(limit: number, fetch: (limit: number) => T[]): { items: T[]; more: boolean } {
  const items = fetch(limit + 1);
  return { items: items.slice(0, limit), more: items.length > limit };
}

export function addReadTools(tools: Toolbox): void {
  if (tools.options.space === undefined) {
    tools.add("list_spaces", "The spaces held on this machine.", {}, true, async () => [
      JSON.stringify(await listSpaces()),
    ]);
  }

  tools.read(
    "show_space",
    "A space's members, agents, projects, artifact types and saved views.",
    {},
    ({ index }) => {
      const { readable: _, removals: __, members, types, ...space } = index.space();
      return {
        ...space,
        members: members.map(({ did, kind, role }) => ({ did, handle: handleOf(did), kind, role })),
        types: types.map(({ name, scope, lifecycle, description }) => ({
          name,
          scope,
          lifecycle,
          description,
        })),
      };
    },
  );

  tools.read(
    "inbox",
    "What waits on the user: questions, work to review, failures, assigned requests and mentions.",
    { limit },
    ({ index, me }, { limit }) => {
      const { did } = me();
      return listed(limit, (limit) => index.inbox(did, limit));
    },
  );

  tools.read(
    "list_goals",
    "Goals, the most recently active first. Live ones unless told otherwise.",
    {
      project: place.project,
      state: z.enum(["live", "ended", "all"]).optional(),
      label: z.array(z.string()).optional().describe("Labels that a goal must all carry"),
      search: z.string().optional(),
      view: z.string().optional().describe("A saved view's name"),
      limit,
    },
    (scope, query) => listed(query.limit, reading.goalFinder(scope, query)),
  );

  tools.read(
    "show_goal",
    "A goal with its requests, artifacts and latest messages. Artifact bodies come from show_artifact, and earlier messages from list_messages.",
    { goal },
    ({ index }, { goal }) => {
      const { units, messages, ...target } = reading.readGoal(index, goal);
      const versions = units.flatMap((unit) => unit.versions);
      return {
        ...target,
        artifacts: versions.map(({ body: _, checks: __, ...rest }) => rest),
        messages: messages.slice(-DEFAULT_LIMIT),
      };
    },
  );

  tools.read("list_requests", "Requests, the newest first. Unsettled ones unless told otherwise.", {
    ...place,
    state: z.array(z.enum(reading.REQUEST_STATES)).min(1).optional(),
    type: z.string().optional(),
    assignee: z.string().optional(),
    limit,
  }, async (scope, query) => listed(query.limit, await reading.requestFinder(scope, query)));

  tools.read(
    "show_request",
    "A request and where it stands.",
    { request: z.string() },
    ({ index }, { request }) => reading.readRequest(index, request),
  );

  tools.read(
    "wait_for_request",
    "Waits until a request is done or needs a person, or the time is up, and returns it as it then is.",
    {
      request: z.string(),
      seconds: z.int().min(1).max(MAX_WAIT_SECONDS).default(DEFAULT_WAIT_SECONDS),
    },
    async (scope, input) => {
      const signal = AbortSignal.any([input.signal, AbortSignal.timeout(input.seconds * 1000)]);
      const request = await waitForRequest(scope, input.request, { signal });
      return { ...request, obstacle: obstacle(scope.index, request) };
    },
  );

  tools.read("list_artifacts", "The latest version of each artifact, the newest first.", {
    ...place,
    type: z.string().optional(),
    limit,
  }, ({ index }, query) => listed(query.limit, reading.artifactFinder(index, query)));

  tools.read("show_artifact", "One version of an artifact with its body, checks and reviews.", {
    artifact: z.string(),
  }, ({ index }, { artifact }) => reading.readArtifact(index, artifact));

  tools.read(
    "diff_artifact",
    "A unified diff of a version against the one before it, or against `newer`.",
    { artifact: z.string(), newer: z.string().optional() },
    ({ index }, { artifact, newer }) => diffArtifacts(index, artifact, newer),
  );

  tools.read(
    "list_messages",
    "The latest messages of a goal's or project's thread, the oldest of them first.",
    {
      ...place,
      unanswered: z.boolean().optional().describe("Only questions that park a request"),
      before: z.string().optional().describe("A message's id, to read those before it"),
      limit,
    },
    ({ index }, query) => {
      const thread = reading.readThread(index, query);
      return { items: thread.slice(-query.limit), more: thread.length > query.limit };
    },
  );
}
