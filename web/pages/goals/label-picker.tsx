import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Plus } from "lucide-preact";
import { messageOf } from "../../../core/errors.ts";
import { nameKey } from "../../../core/fold/rules.ts";
import type { SavedView } from "../../../core/fold/views.ts";
import { useRead } from "../../live.ts";
import { Button } from "../../ui/button.tsx";
import { Checkbox } from "../../ui/form.tsx";
import { Notice, Some } from "../../ui/layout.tsx";
import { Label } from "../../ui/status.tsx";

interface LabelPickerProps {
  /** Whose labels to offer. Those of live goals, if absent. */
  state?: SavedView["state"];
  chosen: string[];
  /** What to call taking a label that none of them has. */
  verb: string;
  onToggle(label: string, on: boolean): unknown;
}

export function LabelPicker({ state, chosen, verb, onToggle }: LabelPickerProps): VNode {
  const { data: used = [] } = useRead("labels", { state });
  const [text, setText] = useState("");
  const [error, setError] = useState<string>();
  const [pending, setPending] = useState<Record<string, boolean | undefined>>({});
  const known = [...new Map([...used, ...chosen].map((label) => [nameKey(label), label]))]
    .sort(([a], [b]) => a.localeCompare(b));
  const typed = nameKey(text);
  const toggle = async (label: string, on: boolean): Promise<void> => {
    const show = (on?: boolean): void =>
      setPending((all) => ({ ...all, [` ${nameKey(label)}`]: on }));
    show(on);
    try {
      await onToggle(label, on);
      setError(undefined);
      setText((now) => now === text ? "" : now);
    } catch (failure) {
      setError(messageOf(failure));
    }
    show(undefined);
  };
  return (
    <form
      class="form"
      onSubmit={(event) => (event.preventDefault(), typed && toggle(text.trim(), true))}
    >
      <input
        aria-label="Label"
        placeholder="Type a label"
        value={text}
        onInput={(e) => setText(e.currentTarget.value)}
      />
      {error && <Notice tone="red" alert text={error} />}
      <div class="picker">
        <Some of={known.filter(([key]) => key.includes(typed))}>
          {([key, label]) => (
            <Checkbox
              key={key}
              checked={pending[` ${key}`] ?? chosen.some((each) => nameKey(each) === key)}
              onChange={(on) => toggle(label, on)}
            >
              <Label name={label} />
            </Checkbox>
          )}
        </Some>
        {typed && !known.some(([key]) => key === typed) && (
          <Button submit look="quiet" icon={Plus}>{verb} “{text.trim()}”</Button>
        )}
        {!typed && known.length === 0 && <p class="hint">No goal here has a label yet.</p>}
      </div>
    </form>
  );
}
