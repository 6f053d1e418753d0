// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { shortId } from "../../core/records/id.ts";
import type { Ref } from "../../core/records/types.ts";
import { formatRef } from "../../core/records/uri.ts";
import { describeFailure, openScope, type Scope, type ScopeOptions } from "../scope.ts";

type Arguments<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;
type Input<Shape extends z.ZodRawShape> = Arguments<Shape> & ScopeOptions & { signal: AbortSignal };
type Handler = (given: unknown, signal: AbortSignal) => Promise<string[]>;

const SPACE = z.string().optional().describe("A space's name, id or URI. Omit for the default.");
/** The arguments of reads that may be refs, and so decide the space. */
const NAMING = ["goal", "project", "request", "artifact", "newer", "view"];

/** Tools that act as one profile, and in one space if the server was started with one. */
export class Toolbox {
  readonly tools: Tool[] = [];
  readonly #handlers = new Map<string, Handler>();

  constructor(readonly options: Pick<ScopeOptions, "space" | "profile">) {}

  /** A refusal is a result, so that the assistant can read it and try something else. */
  async call(name: string, given: unknown, signal: AbortSignal): Promise<CallToolResult> {
    try {
      const handler = this.#handlers.get(name);
      if (!handler) throw new UsageError(`there is no tool ${name}; list the tools again`);
      return { content: (await handler(given, signal)).map((text) => ({ type: "text", text })) };
    } catch (error) {
      const text = error instanceof z.ZodError ? badArguments(error) : messageOf(error);
      return { isError: true, content: [{ type: "text", text }] };
    }
  }

  /** A read of one space, synced first. Members who could not be read are named after the result. */
  read<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    read: (scope: Scope, input: Input<Shape>) => unknown,
  ): void {
    this.add(name, description, shape, true, async (input) => {
      const scope = await openScope(
        input,
        ...NAMING.map((key) => Reflect.get(input, key) as string),
      );
      const warnings = scope.failures.map((failure) => describeFailure(scope.workspace, failure));
      return [JSON.stringify(await read(scope, input)), ...warnings];
    });
  }

  write<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    write: (input: Input<Shape>) => Promise<Ref>,
  ): void {
    this.add(name, description, shape, false, async (input) => {
      const { uri, cid } = await write(input);
      return [JSON.stringify({ uri, cid, ref: formatRef({ uri, cid }), id: shortId(uri) })];
    });
  }

  add<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    readOnly: boolean,
    run: (input: Input<Shape>) => Promise<string[]>,
  ): void {
    const { space, profile } = this.options;
    // Strict, so that a misspelt `assignee` is refused and does not open the request to everyone.
    const schema = z.strictObject(space === undefined ? { ...shape, space: SPACE } : shape);
    this.tools.push({
      name,
      description,
      inputSchema: z.toJSONSchema(schema, { io: "input" }) as Tool["inputSchema"],
      annotations: { readOnlyHint: readOnly, destructiveHint: false },
    });
    this.#handlers.set(
      name,
      (given, signal) =>
        run({ space, profile, signal, ...schema.parse(given ?? {}) } as Input<Shape>),
    );
  }
}

function badArguments({ issues }: z.ZodError): string {
  const causes = issues.map(({ path, message }) => [...path, message].map(String).join(": "));
  return `the arguments do not fit (${causes.join(", ")}); see the tool's input schema`;
}
