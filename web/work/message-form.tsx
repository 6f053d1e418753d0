import type { VNode } from "preact";
import type { MessageView } from "../../core/fold/views.ts";
import { write } from "../live.ts";
import type { InputOf } from "../server.ts";
import { Editor } from "../text/editor.tsx";
import { type Draft, Form, useDraft } from "../ui/form.tsx";

interface MessageFormProps {
  /** What the button says, and what the field is called. */
  action: string;
  placeholder: string;
  to: Omit<InputOf<"postMessage">, "body" | "mention"> | { steer: string };
  hotkey?: string;
  /** Given the new message's id. */
  onSent?(id: string): void;
  onClose?(): void;
}

/** By URI and not by version, so that it outlasts an edit of what it replies to. */
export function useMessageDraft(to: MessageFormProps["to"]): Draft<{ body: string }> {
  const [[relation, ref]] = Object.entries(to);
  return useDraft(`message ${relation} ${String(ref).split("#")[0]}`, { body: "" });
}

export function MessageForm(props: MessageFormProps): VNode {
  const { action, placeholder, to, hotkey, onSent, onClose } = props;
  const draft = useMessageDraft(to);
  const { body } = draft.values;
  const submit = async (): Promise<void> => {
    const { id } = "steer" in to
      ? await write("steerRequest", { body, request: to.steer })
      : await write("postMessage", { ...to, body });
    onSent?.(id);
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

export function EditMessageForm(
  { message: { uri, body }, onClose }: { message: MessageView; onClose(): void },
): VNode {
  const draft = useDraft(`edit ${uri}`, { body }, { editing: true });
  const submit = async (): Promise<unknown> =>
    draft.dirty && await write("editMessage", { message: uri, ...draft.values });
  return (
    <Form name="Edit the message" action="Save" draft={draft} onSubmit={submit} onClose={onClose}>
      <Editor label="Message" placeholder="Write a message" draft={draft} focus />
    </Form>
  );
}
