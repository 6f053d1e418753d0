// Each operation that MCP offers is a tool: `createGoal` is `create_goal`.
// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { reshape } from "../../core/fold/reshape.ts";
import type { SpaceView, TargetView } from "../../core/fold/views.ts";
import type { Imported } from "../../core/issues/import.ts";
import { checked, offeredBy, schemaOf } from "../../core/operations/catalogue.ts";
import { DEFAULT_LIMIT, upTo } from "../../core/operations/operation.ts";
import { handleOf } from "../people.ts";
import { run } from "../perform.ts";
import { describeFailure, listSpaces, UNSENT } from "../scope.ts";

export interface ToolOptions {
  /** Confines every tool to this space. */
  space?: string;
  profile?: string;
  readOnly?: boolean;
}

export type Handler = Tool & { answer(given: unknown, signal: AbortSignal): Promise<string[]> };

const SPACE = z.string().optional().describe("A space's name, id or URI. Omit for the default.");

/** Outputs that would crowd an assistant's context if they were given whole. */
const ABRIDGED: Record<string, (output: never) => unknown> = {
  showGoal: abridgeTarget,
  showProject: abridgeTarget,
  importIssues: ({ goals, ...counts }: Imported) => (
    { ...counts, goals: upTo(DEFAULT_LIMIT, () => goals) }
  ),
  showSpace: ({ readable: _, removals: __, members, types, ...space }: SpaceView) => ({
    ...space,
    members: members.map(({ did, kind, role }) => ({ did, handle: handleOf(did), kind, role })),
    types: types.map(({ name, scope, lifecycle, description }) => (
      { name, scope, lifecycle, description }
    )),
  }),
};

function abridgeTarget({ units, ...target }: TargetView & { earlierMessages: number }): object {
  const versions = units.flatMap((unit) => unit.versions);
  const artifacts = versions.map((version) => reshape(version, ["body", "checks", "change"]));
  return { ...target, artifacts, moreMessages: target.earlierMessages > 0 };
}

/** These concern the machine. Where notifications go is not for text that an assistant reads to change. */
const MACHINE_TOOLS = [
  listing("list_spaces", "The spaces held on this machine.", listSpaces),
  listing(
    "list_notifications",
    "Where the user's notifications go, and why any fail. The user changes them with `radial notify`.",
    async () => (await import("../notify.ts")).listDestinations(),
  ),
];

function listing(name: string, description: string, list: () => Promise<unknown>): Handler {
  return {
    name,
    description,
    inputSchema: { type: "object", properties: {}, additionalProperties: false },
    annotations: { readOnlyHint: true, destructiveHint: false },
    answer: async () => [JSON.stringify(await list())],
  };
}

export function toolsFor({ space, profile, readOnly }: ToolOptions): Handler[] {
  const offered = [...offeredBy("mcp")].filter(([, { writes }]) => !(readOnly && writes));
  const tools = offered.map(([name, operation]): Handler => {
    const schema = schemaOf(operation).extend(space === undefined ? { space: SPACE } : {});
    return {
      name: name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
      description: operation.summary,
      inputSchema: z.toJSONSchema(schema, { io: "input" }) as Tool["inputSchema"],
      annotations: { readOnlyHint: !operation.writes, destructiveHint: false },
      async answer(given, signal) {
        const input = { space, profile, signal, ...checked(schema, given ?? {}) };
        const { output, ...scope } = await run(operation, input);
        const unread = operation.writes ? [] : scope.failures;
        const sent = !operation.writes || await scope.workspace.deliver();
        return [
          JSON.stringify(ABRIDGED[name]?.(output as never) ?? output),
          ...unread.map((failure) => describeFailure(scope, failure)),
          ...sent ? [] : [UNSENT],
        ];
      },
    };
  });
  return space === undefined ? [...MACHINE_TOOLS, ...tools] : tools;
}

/** A refusal is a result, so that the assistant can read it and try something else. */
export async function callTool(
  tools: Handler[],
  { name, arguments: given }: { name: string; arguments?: unknown },
  signal: AbortSignal,
): Promise<CallToolResult> {
  try {
    const tool = tools.find((tool) => tool.name === name);
    if (!tool) throw new UsageError(`there is no tool ${name}; list the tools again`);
    return { content: (await tool.answer(given, signal)).map((text) => ({ type: "text", text })) };
  } catch (error) {
    return { isError: true, content: [{ type: "text", text: messageOf(error) }] };
  }
}
