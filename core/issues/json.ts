// Jira's search results, Linear's GraphQL results, or a list of objects with the CSV's columns.
import { messageOf, RadialError } from "../errors.ts";
import { fields } from "../text/json.ts";
import { columnKey, type Row } from "./rows.ts";

const WRAPPERS = ["data", "team", "project", "issues", "nodes", "edges"];
const MAX_DEPTH = 64;

export function jsonRows(text: string): Row[] {
  let list: unknown;
  try {
    list = JSON.parse(text);
  } catch (error) {
    throw new RadialError(`it is not valid JSON (${messageOf(error)}); export it again`);
  }
  for (const name of WRAPPERS) list = fields(list)[name] ?? list;
  if (!Array.isArray(list)) {
    throw new RadialError('it is no list, and has none under "issues"; export the issues again');
  }
  return list.map((item, at) => ({ place: `item ${at + 1}`, cells: cellsOf(item) }));
}

function cellsOf(item: unknown): Row["cells"] {
  const own = fields(fields(item).node ?? item);
  const all = { ...own, ...fields(own.fields) };
  const site = typeof own.self === "string" && /^(.+)\/rest\/api\//.exec(own.self)?.[1];
  const derived = {
    statusType: fields(all.state).type,
    statusCategory: fields(fields(all.status).statusCategory).key,
    // Through Atlassian's gateway, `self` names no page.
    url: site && !site.includes("//api.atlassian.com/") ? `${site}/browse/${own.key}` : undefined,
  };
  const entries = [...Object.entries(derived).filter(([, it]) => it), ...Object.entries(all)];
  return new Map(entries.map(([name, value]) => [columnKey(name), textsOf(value)]));
}

function textsOf(value: unknown): string[] {
  if (fields(value).type === "doc") return [markdownOf(value, 0)];
  return [fields(value).nodes ?? value].flat().map((each) => fields(each).name ?? each)
    .filter((each) => typeof each === "string" || typeof each === "number").map(String);
}

/** Atlassian's document format. Its words, links, code and lists are kept, and its styling is not. */
function markdownOf(value: unknown, depth: number): string {
  if (depth > MAX_DEPTH) {
    throw new RadialError(`a description is nested over ${MAX_DEPTH} levels; simplify it`);
  }
  const { type, text, content, attrs, marks } = fields(value);
  const parts = [content ?? []].flat().map((node) => markdownOf(node, depth + 1));
  const inner = parts.join("");
  switch (type) {
    case "text": {
      const mark = (name: string): unknown => [marks].flat().find((it) => fields(it).type === name);
      const shown = mark("code") ? `\`${text}\`` : String(text);
      return mark("link") ? `[${shown}](${fields(fields(mark("link")).attrs).href})` : shown;
    }
    case "hardBreak":
      return "\n";
    case "paragraph":
      return `${inner}\n\n`;
    case "heading":
      return `## ${inner}\n\n`;
    case "codeBlock":
      return `\`\`\`\n${inner}\n\`\`\`\n\n`;
    case "bulletList":
    case "orderedList":
    case "taskList": {
      const item = (part: string, at: number): string =>
        `${type === "orderedList" ? `${at + 1}.` : "-"} ${part.trim().replace(/\n+/g, "\n   ")}`;
      return `${parts.map(item).join("\n")}\n\n`;
    }
    case "tableRow":
      return `${parts.map((part) => part.trim()).join(" | ")}\n\n`;
    default:
      return inner || String(fields(attrs).text ?? fields(attrs).url ?? "");
  }
}
