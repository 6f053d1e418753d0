import type { VNode } from "preact";
import { useSpace } from "../space.ts";
import { type Draft, Field, Options } from "../ui/form.tsx";

/** Shown only where there is a choice. */
export function ProjectField(
  { draft }: { draft: Pick<Draft<{ project: string }>, "field"> },
): VNode | null {
  const { projects } = useSpace();
  if (projects.length < 2) return null;
  return (
    <Field label="Project">
      <select {...draft.field("project")}>
        <Options of={projects.map(({ uri, name }) => [uri, name])} />
      </select>
    </Field>
  );
}
