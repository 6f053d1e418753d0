// Every notation for versions is brought to npm's, in which ranges can be compared.
import Range from "semver/classes/range.js";
import minVersion from "semver/ranges/min-version.js";
import validRange from "semver/ranges/valid.js";

export const ANY = "*";
const NOTHING = "<0.0.0-0";

const EXCLUSION = /!= *(\d+(?:\.\d+){0,2})(\.\*)?/g;
const MAX_EXCLUSIONS = 32;
const NEWEST = /^(latest|stable|current|node|system|lts|lts\/\*)$/;
const NODE_RELEASES: Record<string, string> = {
  erbium: "12",
  fermium: "14",
  gallium: "16",
  hydrogen: "18",
  iron: "20",
  jod: "22",
  krypton: "24",
};

/** The range that `written` stands for, or nothing if it is not understood. */
export function rangeOf(tool: string, written: string): string | undefined {
  let text = written.trim().toLowerCase();
  if (NEWEST.test(text)) return ANY;
  if (tool === "node" && text.startsWith("lts/")) return NODE_RELEASES[text.slice(4)];
  if (tool === "java") {
    // Vendors' builds, such as temurin-21.0.2+13.0.LTS, 17.0.9-tem and 1.8.
    text = /^(?:[a-z][a-z\d-]*?-)?(?:1\.(?=\d))?(\d+(?:\.\d+){0,2})/.exec(text)?.[1] ?? text;
  }
  const whole = text
    .replace(/^(prefix:|ruby-|c?python-?|go(?=\d))/, "")
    .replace(/-?p\d+$/, "")
    // Python's `~=3.10` and RubyGems' `~> 3.1` let the last number given grow.
    .replace(
      /~[=>] *(\d+\.\d+)(\.\d+)?/g,
      (_, line, patch) => patch ? `~${line}${patch}` : `^${line}`,
    )
    // To Python, `>3.9` allows 3.9.1.
    .replace(/>(?= *\d+\.\d+(?![.\d]))/g, tool === "python" ? ">=" : ">")
    .replace(/={2,3}/g, "")
    .replaceAll(",", " ")
    .trim();
  const range = whole.replace(EXCLUSION, "").trim();
  const lettered = /\d[a-wyz]|\d-[a-z]/.test(range) && !/^\d+\.\d+\.\d+-/.test(range);
  const exclusions = whole.match(EXCLUSION)?.length ?? 0;
  if (lettered || !validRange(range) || exclusions > MAX_EXCLUSIONS) return undefined;
  if (exclusions === 0) return range || ANY;
  const alternatives = whole.split("||").map(withExclusions);
  return alternatives.includes(undefined) ? undefined : alternatives.join(" || ");
}

/** npm has no `!=`, so what is left on either side of each excluded version is listed. */
function withExclusions(text: string): string | undefined {
  let range = text.replace(EXCLUSION, "");
  for (const [, number, wildcard] of text.matchAll(EXCLUSION)) {
    // `!=3.9.*` rules out a whole line, and `!=3.9` only 3.9.0.
    const version = wildcard ? number : `${number}.0.0`.split(".", 3).join(".");
    const rest = `<${version} || >${version}`;
    if (!validRange(range) || !validRange(rest)) return undefined;
    range = intersection(range, rest);
  }
  return range;
}

/** What both ranges allow. */
export function intersection(a: string, b: string): string {
  const sets = (range: string): string[] => new Range(range).set.map((set) => set.join(" "));
  const pairs = sets(a).flatMap((left) => sets(b).map((right) => `${left} ${right}`.trim()));
  return pairs.filter((set) => minVersion(set)).map((set) => set || ANY).join(" || ") || NOTHING;
}

/** A range in conda's notation, to follow a package's name. */
export function condaRange(range: string): string {
  return new Range(range).set.map((set) =>
    set.map(({ operator, value, semver }) => {
      if (!value) return "*";
      const version = `${semver.major}.${semver.minor}.${semver.patch}`;
      // Without the `a0`, "before 3.14" would take 3.14's release candidates.
      if (operator === "<") return `<${version}a0`;
      return operator ? operator + version : `${version}${semver.prerelease.join("")}.*`;
    }).join(",")
  ).join("|");
}
