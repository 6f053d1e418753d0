import { RadialError } from "../errors.ts";
import { isBuiltInTurn } from "../fold/rules.ts";
import type { Ref } from "../records/types.ts";
import type { TypeInput } from "./builtin-types.ts";
import { requiredText, typeName } from "./fields.ts";
import { type ActionContext, indexOf, now, requireAdmin, writeOne } from "./write.ts";

/** Registers a type, or replaces the one with its name. Whether it produces code never changes. */
export async function createType(
  context: ActionContext,
  input: TypeInput & { producesCode?: boolean },
): Promise<Ref> {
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
  const earlier = index.type(name);
  const { producesCode = earlier?.producesCode } = input;
  if (earlier && earlier.producesCode !== producesCode) {
    const [is, asked] = producesCode ? ["documents", "code"] : ["code", "documents"];
    throw new RadialError(`the type ${name} produces ${is}; give one for ${asked} another name`);
  }
  return await writeOne(
    context,
    producesCode && name !== "implementation" ? "codeType" : "artifactType",
    {
      name,
      description: input.description?.trim() || undefined,
      scope: input.scope,
      lifecycle: input.lifecycle,
      instructions: requiredText(input.instructions, "text of the instructions"),
      createdAt: now(earlier?.createdAt),
    },
  );
}
