// GitHub refuses a whole query if one field needs a scope that the token lacks. `gh pr view` and
// `gh pr edit` ask for reviewing teams unbidden, which takes `read:org`. So the query is sent again
// without the fields that the refusal points at.
import { getLocation, Kind, parse, print, Source, visit } from "graphql";
import { z } from "zod";

const refusal = z.object({
  errors: z.array(z.object({
    type: z.literal("INSUFFICIENT_SCOPES"),
    locations: z.array(z.object({ line: z.number(), column: z.number() })),
  })).min(1),
});

/** Nothing unless `reply` is such a refusal, and of no field that the call is really about. */
export function withoutRefusedFields(query: string, reply: unknown): string | undefined {
  const places = refusal.safeParse(reply).data?.errors.flatMap(({ locations }) => locations);
  if (!places) return undefined;
  const refused = new Set(places.map(({ line, column }) => `${line}:${column}`));
  const source = new Source(query);
  const narrowed = visit(parse(source), {
    Field: {
      leave({ loc }, _key, _parent, _path, ancestors): unknown {
        // Only what is asked of a kind of object that may not even be there.
        if (!ancestors.some((node) => "kind" in node && node.kind === Kind.INLINE_FRAGMENT)) return;
        const { line, column } = getLocation(source, loc!.start);
        if (!refused.delete(`${line}:${column}`)) return;
        return { kind: Kind.FIELD, name: { kind: Kind.NAME, value: "__typename" } };
      },
    },
  });
  return refused.size === 0 ? print(narrowed) : undefined;
}
