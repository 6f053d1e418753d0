// A change as the text of a patch, a page at a time. Only the parts that a page needs are fetched.
import type { ChangedFile } from "./format.ts";
import type { OpenChange } from "./read.ts";

const ESCAPES: Record<string, string> = { "\n": "\\n", "\t": "\\t", '"': '\\"', "\\": "\\\\" };

// deno-lint-ignore no-control-regex
const ESCAPED = { text: /[\0-\x1f\x7f"\\]/g, bytes: /[\0-\x1f\x7f-\xff"\\]/g };

/** As git spells a path in a patch. */
function spelledAs(form: keyof typeof ESCAPED, path: string): string {
  const escaped = path.replace(ESCAPED[form], (letter) => {
    return ESCAPES[letter] ?? `\\${letter.charCodeAt(0).toString(8).padStart(3, "0")}`;
  });
  return escaped === path ? path : `"${escaped}"`;
}

/** Without its exact lines a file goes as a binary one, which git applies exactly or refuses. */
export function forPatch(file: ChangedFile): ChangedFile {
  const exact = file.part !== undefined && !file.lossy;
  return exact ? file : { ...file, binary: true, part: undefined, length: 0 };
}

export function gitHeader(file: ChangedFile): string {
  const { pathBytes, status, before, after, modes: [was, is] } = file;
  const [from, path] = pathBytes ?? [file.from ?? file.path, file.path];
  const spelled = (name: string): string => spelledAs(pathBytes ? "bytes" : "text", name);
  const [a, b] = [spelled(`a/${from}`), spelled(`b/${path}`)];
  const [older, newer] = [
    status === "added" ? "/dev/null" : a,
    status === "deleted" ? "/dev/null" : b,
  ];
  const modes = { added: `new file mode ${is}`, deleted: `deleted file mode ${was}` };
  const tab = (name: string): string => name.includes(" ") ? "\t" : "";
  return [
    `diff --git ${a} ${b}`,
    modes[status as "added"] ?? (was !== is && `old mode ${was}\nnew mode ${is}`),
    status === "renamed" && `rename from ${spelled(from)}\nrename to ${spelled(path)}`,
    before !== after && `index ${before}..${after}${was === is ? ` ${is}` : ""}`,
    before !== after && file.binary && `Binary files ${older} and ${newer} differ`,
    file.length > 0 && `--- ${older}${tab(older)}\n+++ ${newer}${tab(newer)}`,
  ].filter(Boolean).join("\n") + "\n";
}

/** A page holds the lines that start within its stretch of the whole patch. */
export async function patchPage(
  { files, contentOf }: OpenChange,
  header: (file: ChangedFile) => string,
  { page, pageLength }: { page: number; pageLength: number },
): Promise<{ patch: string; pages: number }> {
  const [start, end] = [(page - 1) * pageLength, page * pageLength];
  let [patch, at] = ["", 0];
  for (const file of files) {
    const head = header(file);
    const length = head.length + file.length;
    if (at < end && at + length > start) {
      const text = head + ((await contentOf(file))?.hunks ?? "");
      const lineAt = (offset: number): number =>
        offset <= 0 ? 0 : text.indexOf("\n", offset - 1) + 1 || text.length;
      patch += text.slice(lineAt(start - at), lineAt(end - at));
    }
    at += length;
  }
  return { patch, pages: Math.max(1, Math.ceil(at / pageLength)) };
}
