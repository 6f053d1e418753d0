import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { MessageView } from "../../core/fold/views.ts";
import { write } from "../live.ts";
import type { InputOf } from "../server.ts";
import { Editor } from "../text/editor.tsx";
import { type Draft, Form, useDraft } from "../ui/form.tsx";
import { offerUnsent } from "../ui/toast.tsx";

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

/**
 * Offers a text back if its form goes while the reader stays on the page, as "Answer" does when
 * its request ends. Returns what to send it through, so that a sent one is not offered.
 */
function useRescue(text: string): (send: () => Promise<void>) => Promise<void> {
  const form = useRef({ text, url: "", sent: "", gone: false }).current;
  Object.assign(form, { text, url: location.href });
  const offer = (): void => {
    if (form.gone && form.url === location.href && form.text !== form.sent) offerUnsent(form.text);
  };
  useLayoutEffect(() => () => (form.gone = true, offer()), []);
  return (send) => {
    form.sent = text;
    return send().catch((error) => {
      form.sent = "";
      offer();
      throw error;
    });
  };
}

export function MessageForm(props: MessageFormProps): VNode {
  const { action, placeholder, to, hotkey, onSent, onClose } = props;
  const draft = useMessageDraft(to);
  const { body } = draft.values;
  // A dialog offers its own text, and the thread's forms come back with their drafts.
  const guarded = useRescue("parent" in to && !onClose ? body : "");
  const send = async (): Promise<void> => {
    const { id } = "steer" in to
      ? await write("steerRequest", { body, request: to.steer })
      : await write("postMessage", { ...to, body });
    onSent?.(id);
  };
  const submit = (): Promise<void> => guarded(send);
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
