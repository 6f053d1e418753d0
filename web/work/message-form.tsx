import type { VNode } from "preact";
import type { InputOf } from "../../cli/web/api/calls.ts";
import { write } from "../live.ts";
import { useSpace } from "../space.ts";
import { Editor } from "../text/editor.tsx";
import { mentionsIn } from "../text/mentions.ts";
import { Form, useDraft } from "../ui/form.tsx";

interface MessageFormProps {
  /** What the button says, and what the field is called. */
  action: string;
  placeholder: string;
  to: Omit<InputOf<"postMessage">, "body" | "mentions">;
  hotkey?: string;
  onSent?(): void;
  onClose?(): void;
}

export function MessageForm(props: MessageFormProps): VNode {
  const { action, placeholder, to, hotkey, onSent, onClose } = props;
  const space = useSpace();
  const about = (to.parent ?? to.answers ?? to.re ?? to.artifact)?.uri ?? to.target;
  const draft = useDraft(`message ${about}`, { body: "" });
  const { body } = draft.values;
  const submit = async (): Promise<void> => {
    await write("postMessage", { ...to, body, mentions: mentionsIn(space, body) });
    onSent?.();
  };
  return (
    <Form name={action} action={action} draft={draft} onSubmit={submit} onClose={onClose}>
      <Editor
        label={action}
        placeholder={placeholder}
        draft={draft}
        hotkey={hotkey}
        focus={!!onClose}
      />
    </Form>
  );
}
