// A Markdown field, with a preview, mentions and attachments.
import type { VNode } from "preact";
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Eye, Paperclip, Pencil } from "lucide-preact";
import { attachFile } from "../server.ts";
import { nameIn, useSpace } from "../space.ts";
import { Button } from "../ui/button.tsx";
import { UploadContext } from "../ui/form.tsx";
import { Person } from "../ui/people.tsx";
import { Markdown } from "./markdown.tsx";

const MAX_SUGGESTIONS = 6;
const UNFINISHED_MENTION = /(?<![\w@])@([\w.~-]*)$/;

type Text = { body: string };

interface EditorProps {
  label: string;
  placeholder: string;
  draft: {
    values: Text;
    set(change: Text | ((values: Text) => Text)): void;
  };
  focus?: boolean;
  hotkey?: string;
}

export function Editor({ label, placeholder, draft, focus, hotkey }: EditorProps): VNode {
  const space = useSpace();
  const { body } = draft.values;
  const area = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const waitFor = useContext(UploadContext);
  const listId = useId();
  const [previewing, setPreviewing] = useState(false);
  const [typed, setTyped] = useState<string>();
  const [chosen, setChosen] = useState(0);
  const preview = previewing && body !== "";
  useLayoutEffect(() => void (focus && area.current?.focus()), []);
  useLayoutEffect(() => void (body === "" && setPreviewing(false)), [body]);

  const suggestions = typed === undefined ? [] : space.members
    .filter(({ did }) => nameIn(space, did).toLowerCase().includes(typed.toLowerCase()))
    .slice(0, MAX_SUGGESTIONS);

  const insert = (text: string, replacing = 0): void => {
    const field = area.current;
    // An upload may outlast the form, and its link then joins the draft.
    if (!field?.isConnected) return draft.set(({ body }) => ({ body: `${body}\n${text}` }));
    field.setRangeText(text, field.selectionEnd - replacing, field.selectionEnd, "end");
    draft.set({ body: field.value });
    setTyped(undefined);
  };
  const mention = (did: string): void => insert(`${nameIn(space, did)} `, typed!.length);
  const upload = async (file: File): Promise<void> => insert(`${await attachFile(file)}\n`);
  const attach = (files?: FileList | null): void => {
    for (const file of files ?? []) waitFor(upload(file));
    area.current?.focus();
  };
  const steer = (event: KeyboardEvent): void => {
    const { length } = suggestions;
    if (length === 0 || event.ctrlKey || event.metaKey || event.isComposing) return;
    if (event.key === "ArrowDown") setChosen((chosen + 1) % length);
    else if (event.key === "ArrowUp") setChosen((chosen + length - 1) % length);
    else if (event.key === "Enter" || event.key === "Tab") mention(suggestions[chosen].did);
    else if (event.key === "Escape") setTyped(undefined);
    else return;
    event.preventDefault();
  };

  return (
    <div
      class="editor"
      onDrop={(event) => {
        if (!event.dataTransfer?.files.length) return;
        event.preventDefault();
        attach(event.dataTransfer.files);
      }}
    >
      <textarea
        ref={area}
        hidden={preview}
        aria-label={label}
        aria-keyshortcuts={hotkey}
        aria-controls={suggestions.length > 0 ? listId : undefined}
        aria-activedescendant={suggestions.length > 0 ? `${listId}-${chosen}` : undefined}
        placeholder={placeholder}
        value={body}
        onInput={({ currentTarget: { value, selectionStart } }) => {
          draft.set({ body: value });
          setTyped(UNFINISHED_MENTION.exec(value.slice(0, selectionStart))?.[1]);
          setChosen(0);
        }}
        onKeyDown={steer}
        onBlur={() => setTyped(undefined)}
        onPaste={({ clipboardData }) =>
          clipboardData?.getData("text/plain") || attach(clipboardData?.files)}
      />
      {preview && <Markdown text={body} />}
      <div class="editor-tools">
        {!preview && (
          <Button
            look="quiet"
            icon={Paperclip}
            label="Attach a file"
            onClick={() => picker.current!.click()}
          />
        )}
        <Button
          look="quiet"
          icon={preview ? Pencil : Eye}
          label={preview ? "Edit" : "Preview"}
          disabled={body === ""}
          onClick={() => setPreviewing(!preview)}
        />
        <input
          ref={picker}
          hidden
          type="file"
          multiple
          onChange={({ currentTarget: input }) => (attach(input.files), input.value = "")}
        />
      </div>
      {suggestions.length > 0 && (
        <div id={listId} class="suggestions" role="listbox" aria-label="Members">
          {suggestions.map(({ did }, at) => (
            <div
              key={did}
              id={`${listId}-${at}`}
              role="option"
              aria-selected={at === chosen}
              onMouseDown={(event) => (event.preventDefault(), mention(did))}
            >
              <Person did={did} />
            </div>
          ))}
        </div>
      )}
    </div>
  );
}
