import type { VNode } from "preact";
import { write } from "../live.ts";
import type { InputOf } from "../server.ts";
import { useSpace } from "../space.ts";
import { Editor } from "../text/editor.tsx";
import { mentionsIn } from "../text/mentions.ts";
import { Form, useDraft } from "../ui/form.tsx";

interface MessageFormProps {
  /** What the button says, and what the field is called. */
  action: string;
  placeholder: string;
  to: Omit<InputOf<"postMessage">, "body" | "mention"> | { steer: string };
  hotkey?: string;
  onSent?(): void;
  onClose?(): void;
}

export function MessageForm(props: MessageFormProps): VNode {
  const { action, placeholder, to, hotkey, onSent, onClose } = props;
  const space = useSpace();
  const about = Object.values(to)[0];
  const draft = useDraft(`message ${about}`, { body: "" });
  const { body } = draft.values;
  const submit = async (): Promise<void> => {
    const said = { body, mention: mentionsIn(space, body) };
    if ("steer" in to) await write("steerRequest", { ...said, request: to.steer });
    else await write("postMessage", { ...to, ...said });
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
