import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Search, SearchX } from "lucide-preact";
import { SEARCH_KINDS } from "../../core/search/documents.ts";
import { nameOfHit, piecesOf } from "../../core/search/wording.ts";
import { capitalised, typeTitle } from "../format.ts";
import { useRead } from "../live.ts";
import { useQuery } from "../query.ts";
import { href, type InputOf } from "../server.ts";
import { nameIn, useSpace } from "../space.ts";
import { Options } from "../ui/form.tsx";
import { Empty, Notice, Page } from "../ui/layout.tsx";
import { Name, Time } from "../ui/people.tsx";
import { SearchBox } from "../ui/search-box.tsx";

const HITS_PER_PAGE = 50;
const MAX_PAGES = 10;

export function SearchPage(): VNode {
  const space = useSpace();
  const query = useQuery();
  const bar = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => bar.current!.querySelector("input")!.focus(), []);
  const text = query.get("q") ?? "";
  const filters: Record<string, [label: string, options: [string, string][]]> = {
    kind: ["Any kind", SEARCH_KINDS.map((kind) => [kind, `${capitalised(kind)}s`])],
    type: ["Any type", space.types.map(({ name }) => [name, typeTitle(name)])],
    project: ["Any project", space.projects.map(({ id, name }) => [id, name])],
    author: [
      "Anyone",
      [...space.members, ...space.former].map(({ did }) => [did, nameIn(space, did)]),
    ],
    since: ["Any time", [["1d", "Last day"], ["1w", "Last week"], ["30d", "Last 30 days"]]],
  };
  const input = {
    text,
    kind: SEARCH_KINDS.filter((kind) => kind === query.get("kind")),
    type: query.get("type"),
    project: query.get("project"),
    author: query.get("author"),
    since: query.get("since"),
  };
  return (
    <Page title="Search">
      <div class="filters" ref={bar}>
        <SearchBox
          label="Search everything"
          value={text}
          onChange={(q) => query.set({ q, pages: undefined })}
        />
        {Object.entries(filters).map(([name, [label, options]]) => (
          <select
            key={name}
            class="small"
            aria-label={capitalised(name)}
            value={query.get(name) ?? ""}
            onChange={(event) => query.set({ [name]: event.currentTarget.value, pages: undefined })}
          >
            <option value="">{label}</option>
            <Options of={options} />
          </select>
        ))}
      </div>
      {text.trim() ? <Hits input={input} /> : (
        <Empty icon={Search} title="Search this space">
          <p>Goals, requests, plans and other work, reviews and messages.</p>
        </Empty>
      )}
    </Page>
  );
}

function Hits({ input }: { input: InputOf<"search"> }): VNode {
  const query = useQuery();
  const pages = Math.min(query.page("pages"), MAX_PAGES);
  const { data, error } = useRead("search", { ...input, limit: pages * HITS_PER_PAGE });
  if (error) return <Notice tone="red" text={error} />;
  if (!data) return <p class="more muted">Searching…</p>;
  if (data.items.length === 0) {
    return (
      <Empty icon={SearchX} title="Nothing matches">
        <p>Every word must occur, with its punctuation. Try fewer words or filters.</p>
      </Empty>
    );
  }
  return (
    <div class="scroller" role="group" aria-label="Results">
      {data.items.map((hit) => (
        <a key={hit.uri} class="hit" data-row href={href(`/go?to=${hit.about ?? hit.id}`)}>
          <span class="row">
            <b class="clip">{capitalised(nameOfHit(hit))}</b>
            <span class="muted clip grow">{hit.uri !== hit.target && hit.targetTitle}</span>
            <Name did={hit.author} />
            <Time at={hit.createdAt} />
          </span>
          <span class="muted" dir="auto">
            {piecesOf(hit).map((piece, at) =>
              at % 2 ? <mark key={at}>{piece}</mark> : piece
            )}
          </span>
        </a>
      ))}
      {data.more && (
        <div class="more">
          {pages < MAX_PAGES
            ? <a class="button quiet" href={query.with({ pages: String(pages + 1) })}>Show more</a>
            : <span class="muted">There are more. Add a word or a filter to reach them.</span>}
        </div>
      )}
    </div>
  );
}
