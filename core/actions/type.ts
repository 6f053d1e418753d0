import { RadialError } from "../errors.ts";
import { isBuiltInTurn } from "../fold/rules.ts";
import type { Ref } from "../records/types.ts";
import type { TypeInput } from "./builtin-types.ts";
import { requiredText, typeName } from "./fields.ts";
import { type ActionContext, draft, indexOf, now, requireAdmin, write } from "./write.ts";

/** Registers a type, or replaces the one with its name. */
export async function createType(context: ActionContext, input: TypeInput): Promise<Ref> {
  const index = indexOf(context);
  const name = typeName(input.name);
  if (isBuiltInTurn(name)) {
    throw new RadialError(`"${name}" is a built-in kind of turn, not a type; choose another name`);
  }
  if (!/^[a-z][a-z0-9-]*$/.test(name)) {
    throw new RadialError(
      `"${input.name}" cannot name a type; start with a letter and use letters, digits and hyphens`,
    );
  }
  requireAdmin(index, context.actor, "register a type");
  return await write(
    context,
    draft("artifactType", {
      space: context.bus.replica.space,
      name,
      description: input.description?.trim() || undefined,
      scope: input.scope,
      lifecycle: input.lifecycle,
      instructions: requiredText(input.instructions, "text of the instructions"),
      createdAt: now(index.type(name)?.createdAt),
    }),
  );
}
