import type { VNode } from "preact";
import { type Draft, Field, Options } from "../ui/form.tsx";
import { ChoiceFields, choiceIn, NO_CHOICE } from "./choice-fields.tsx";

type Chosen = typeof NO_CHOICE;
/** `rivals` holds the choices of the attempts after the first, under keys such as "2 model". */
type Attempts = Chosen & { attempts: string; rivals: Record<string, string> };

const COUNTS = ["1", "2", "3", "4", "6", "8"];

export const ONE_ATTEMPT: Attempts = { ...NO_CHOICE, attempts: "1", rivals: {} };

function rivalsOf({ attempts }: Attempts): number[] {
  return Array.from({ length: Number(attempts) - 1 }, (_, at) => at + 2);
}

export function attemptsIn(values: Attempts): Partial<Chosen> & { attempts?: number } {
  if (values.attempts === "1") return choiceIn(values);
  const listed = (name: keyof Chosen): string =>
    [values[name], ...rivalsOf(values).map((n) => values.rivals[`${n} ${name}`] ?? "")].join();
  const attempts = Number(values.attempts);
  return { attempts, agent: listed("agent"), model: listed("model"), effort: listed("effort") };
}

export function AttemptsField({ draft }: { draft: Pick<Draft<Attempts>, "field"> }): VNode {
  return (
    <Field label="Attempts" hint="Several run apart, and you pick one.">
      <select {...draft.field("attempts")}>
        <Options of={COUNTS.map((count) => [count, count])} />
      </select>
    </Field>
  );
}

/** The choice of agent for each attempt after the first. */
export function RivalFields({ type, values, onChange }: {
  type: string;
  values: Attempts;
  onChange(rivals: Attempts["rivals"]): void;
}): VNode {
  const field = (key: string): ReturnType<Draft<Chosen>["field"]> => ({
    value: values.rivals[key] ?? "",
    onInput: ({ target }) =>
      onChange({ ...values.rivals, [key]: (target as HTMLSelectElement).value }),
  });
  return (
    <>
      {rivalsOf(values).map((number) => (
        <ChoiceFields
          key={number}
          type={type}
          draft={{ field: (name) => field(`${number} ${name}`) }}
          unset="Default"
          suffix={` of attempt ${number}`}
        />
      ))}
    </>
  );
}
