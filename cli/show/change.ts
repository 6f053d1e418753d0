// A version's code and comments on a terminal.
import { describeDiffstat, describePlace, whyNoChange } from "../../core/change/wording.ts";
import { type Colour, paint } from "../../core/command/colour.ts";
import { onTerminal } from "../../core/command/output.ts";
import type { CommentView } from "../../core/fold/comments.ts";
import type { ArtifactView } from "../../core/fold/views.ts";
import type { FileStat } from "../../core/operations/diff.ts";
import type { Finding, Place } from "../../core/records/types.ts";
import { INVISIBLE, nameOfInvisible } from "../../core/text/invisible.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { byline, item, quoted, section } from "./layout.ts";

const COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

/** In a pipe it is exact, so that it applies. A terminal is shown what it would hide or obey. */
export function patchText(patch: string): string {
  const text = patch.replace(/\n$/, "");
  if (!onTerminal()) return text;
  return text.split("\n").map((line) =>
    paint(
      COLOURS[line[0]],
      line.replace(/\r$/, "").replace(INVISIBLE, (it) => `<${nameOfInvisible(it)}>`),
    )
  ).join("\n");
}

function fileLines(files: FileStat[]): string[] {
  const counts = files.map(({ binary, additions, deletions }) =>
    binary ? "binary" : `+${additions} -${deletions}`
  );
  const width = Math.max(...counts.map(({ length }) => length));
  return files.map(({ status, from, path }, at) =>
    `  ${status[0].toUpperCase()}  ${counts[at].padEnd(width)}  ` +
    safeLine(from === undefined ? path || "(the text)" : `${from} -> ${path}`)
  );
}

export function statText(files: FileStat[]): string {
  const sum = (field: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[field], 0);
  const totals = { count: files.length, additions: sum("additions"), deletions: sum("deletions") };
  return [...fileLines(files), describeDiffstat(totals)].join("\n");
}

export function filesSection(artifact: ArtifactView): string {
  const { id, commit, diffstat, change } = artifact;
  if (commit === undefined) return "";
  const missing = whyNoChange(artifact);
  const more = missing ? 0 : diffstat!.count - change!.files.length;
  return section(diffstat ? `Changes: ${describeDiffstat(diffstat)}` : "Changes", [
    ...missing ? [item(missing[0].toUpperCase() + missing.slice(1))] : fileLines(change!.files),
    ...more > 0 ? [item(`and ${more} more; radial artifact diff ${id} --stat`)] : [],
  ]);
}

export function changedTestsSection({ fixUp }: ArtifactView): string {
  const { count = 0, paths = [] } = fixUp?.tests ?? {};
  const unnamed = count - paths.length;
  return section("Tests that fix-ups changed; check that none was weakened", [
    ...paths.map((path) => item(path)),
    ...unnamed > 0 ? [item(`${unnamed} not named here`)] : [],
  ]);
}

export function findingText(
  finding: Place & Pick<Partial<Finding>, "severity"> & { body: string },
): string {
  const { severity, body, code, suggestion } = finding;
  const place = describePlace(finding);
  const marked = (mark: string, text?: string): string[] =>
    text ? text.split("\n").map((line) => `  ${mark} ${line}`) : [];
  return [
    `${severity ? `[${severity}] ` : ""}${place && `${place}: `}${body}`,
    ...marked(suggestion === undefined ? "|" : "-", code),
    ...marked("+", suggestion),
  ].join("\n");
}

export function commentsSection({ version }: ArtifactView, comments: CommentView[]): string {
  return section(
    "Comments",
    comments.map((comment) => {
      const { id, response, replies } = comment;
      const earlier = comment.version < version;
      const outcome = response
        ? `${response.outcome} in v${response.version}`
        : earlier && "not answered";
      return [
        item(id, byline(comment), earlier && `on v${comment.version}`, outcome),
        quoted(findingText(comment), 4),
        response?.note && quoted(`v${response.version}: ${response.note}`, 6),
        ...replies.map((reply) => quoted(`${byline(reply)}: ${reply.body}`, 6)),
      ].filter(Boolean).join("\n");
    }),
  );
}
