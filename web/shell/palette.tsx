import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { Bookmark, FolderGit2, Search } from "lucide-preact";
import { useRead } from "../live.ts";
import { viewUrl } from "../pages/goals/filters.tsx";
import { searchOf } from "../query.ts";
import { href } from "../server.ts";
import { useSpace } from "../space.ts";
import { Dialog } from "../ui/dialog.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { STAGES } from "../ui/status.tsx";
import { type Command, pageCommands } from "./commands.ts";

const GOALS_OFFERED = 8;
const COMMANDS_OFFERED = 20;

export function Palette({ commands, onClose }: { commands: Command[]; onClose(): void }): VNode {
  const space = useSpace();
  const { route } = useLocation();
  const [text, setText] = useState("");
  const [moved, setMoved] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const onPage = useMemo(pageCommands, []);
  const { data, error, outdated } = useRead("goals", {
    state: "all",
    search: text.trim() || undefined,
  });
  const goals = outdated ? [] : data?.goals ?? [];
  const searching = outdated || !data && !error;
  /** Enter was pressed before the search had anything to show. */
  const [entered, setEntered] = useState(false);
  const words = text.toLowerCase().split(/\s+/);
  const found: Command[] = [
    ...[
      ...onPage,
      ...commands,
      ...space.projects.map(({ id, name }) => ({
        label: name,
        icon: FolderGit2,
        run: () => route(href(`/projects/${id}`)),
      })),
      ...space.views.map((view) => ({
        label: view.name,
        icon: Bookmark,
        run: () => route(viewUrl(space, view)),
      })),
    ].filter(({ label }) => words.every((word) => label.toLowerCase().includes(word))).slice(
      0,
      COMMANDS_OFFERED,
    ),
    ...goals.slice(0, GOALS_OFFERED).map(({ id, title, stage }) => (
      { label: title, icon: STAGES[stage][2], run: () => route(href(`/goals/${id}`)) }
    )),
    ...searching || error || !text.trim() ? [] : [{
      label: `Search everything for “${text.trim()}”`,
      icon: Search,
      run: () => route(href(`/search${searchOf({ q: text })}`)),
    }],
  ];
  const chosen = Math.min(moved, found.length - 1);
  useLayoutEffect(() => void list.current?.children[chosen]?.scrollIntoView({ block: "nearest" }), [
    chosen,
  ]);
  const run = (command?: Command): void => {
    if (!command) return;
    onClose();
    // The page behind a dialog takes no focus until the dialog has gone.
    setTimeout(command.run);
  };
  useLayoutEffect(() => {
    if (!entered || searching && found.length === 0) return;
    setEntered(false);
    run(found[chosen]);
  }, [entered, searching]);
  const steer = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" && found.length === 0) return;
    if (event.key === "ArrowDown") setMoved((chosen + 1) % found.length);
    else if (event.key === "ArrowUp") setMoved((chosen + found.length - 1) % found.length);
    else if (event.key === "Enter" && !event.isComposing) setEntered(true);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog title="Command palette" bare onClose={onClose}>
      <SearchBox
        label="Type a command, or search"
        value={text}
        onChange={(typed) => (setText(typed), setMoved(0), setEntered(false))}
        combobox={{
          "aria-controls": "palette",
          "aria-activedescendant": chosen >= 0 ? `palette-${chosen}` : undefined,
          onKeyDown: steer,
        }}
      />
      <div ref={list} id="palette" class="palette" role="listbox" aria-label="Results" tabIndex={0}>
        {found.map((command, at) => (
          <div
            key={at}
            id={`palette-${at}`}
            role="option"
            aria-selected={at === chosen}
            onMouseMove={() => setMoved(at)}
            onClick={() => run(command)}
          >
            <command.icon class="faint" />
            <span class="clip grow">{command.label}</span>
            <Keys keys={command.keys} />
          </div>
        ))}
      </div>
      {found.length === 0 && <p class="more muted">{searching ? "Searching…" : error}</p>}
    </Dialog>
  );
}

export function Shortcuts({ commands, onClose }: { commands: Command[]; onClose(): void }): VNode {
  const all = [
    { label: "Command palette", keys: `${MODIFIER} k` },
    { label: "Next or previous row", keys: "j k" },
    { label: "Send a form", keys: `${MODIFIER} Enter` },
    ...commands,
    ...pageCommands(),
  ];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div class="shortcuts">
        {all.filter(({ keys }) => keys).map(({ label, keys }) => (
          <p key={keys} class="row">
            <span class="grow">{label}</span>
            <Keys keys={keys} />
          </p>
        ))}
      </div>
    </Dialog>
  );
}

export const MODIFIER: string = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

export function Keys({ keys = "" }: { keys?: string }): VNode {
  return (
    <span class="keys">
      {keys.split(" ").filter(Boolean).map((key, at) => <kbd key={at}>{key}</kbd>)}
    </span>
  );
}
