// A request's choice of profile, model and effort, among what the space's agents offer.
import type { VNode } from "preact";
import { useSpace } from "../space.ts";
import { type Draft, Field, Options } from "../ui/form.tsx";

export const NO_CHOICE = { agent: "", model: "", effort: "" };
type Chosen = typeof NO_CHOICE;

export function choiceIn({ agent, model, effort }: Chosen): Partial<Chosen> {
  return { agent: agent || undefined, model: model || undefined, effort: effort || undefined };
}

/** A field appears only where there is something to choose. */
export function ChoiceFields({ type, draft, unset }: {
  type: string;
  draft: Pick<Draft<Chosen>, "field">;
  unset: string;
}): VNode {
  const takers = useSpace().agents.filter((it) => it.offers && it.artifactTypes.includes(type));
  const field = (name: keyof Chosen, label: string, all: string[]): VNode | false => {
    const offered = [...new Set(all)];
    return offered.length > 1 && (
      <Field label={label}>
        <select {...draft.field(name)}>
          <option value="">{unset}</option>
          <Options of={offered.map((it) => [it, it])} />
        </select>
      </Field>
    );
  };
  return (
    <div class="fields">
      {field("agent", "Profile", takers.map(({ profile }) => profile))}
      {field("model", "Model", takers.flatMap(({ offers }) => offers!.models))}
      {field("effort", "Effort", takers.flatMap(({ offers }) => offers!.efforts))}
    </div>
  );
}
