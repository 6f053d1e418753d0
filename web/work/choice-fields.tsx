// A request's choice of profile, model and effort, among what the space's agents offer.
import type { VNode } from "preact";
import type { AgentView } from "../../core/fold/views.ts";
import { useSpace } from "../space.ts";
import { type Draft, Field, Options } from "../ui/form.tsx";

export const NO_CHOICE = { agent: "", model: "", effort: "" };
type Chosen = typeof NO_CHOICE;

export function choiceIn({ agent, model, effort }: Chosen): Partial<Chosen> {
  return { agent: agent || undefined, model: model || undefined, effort: effort || undefined };
}

/** Nothing is offered where there is only one thing to choose. */
export function choicesFor(agents: AgentView[], type: string): Record<keyof Chosen, string[]> {
  const takers = agents.filter((it) => it.offers && it.artifactTypes.includes(type));
  const several = (all: string[]): string[] => new Set(all).size > 1 ? [...new Set(all)] : [];
  return {
    agent: several(takers.map(({ profile }) => profile)),
    model: several(takers.flatMap(({ offers }) => offers!.models)),
    effort: several(takers.flatMap(({ offers }) => offers!.efforts)),
  };
}

export function ChoiceFields({ type, draft, unset, suffix = "" }: {
  type: string;
  draft: Pick<Draft<Chosen>, "field">;
  unset: string;
  /** Ends each label. */
  suffix?: string;
}): VNode {
  const offered = choicesFor(useSpace().agents, type);
  const field = (name: keyof Chosen, label: string): VNode | false =>
    offered[name].length > 0 && (
      <Field label={label + suffix}>
        <select {...draft.field(name)}>
          <option value="">{unset}</option>
          <Options of={offered[name].map((it) => [it, it])} />
        </select>
      </Field>
    );
  return (
    <div class="fields">
      {field("agent", "Profile")}
      {field("model", "Model")}
      {field("effort", "Effort")}
    </div>
  );
}
