import { base, head, MAY_READ, MAY_WRITE, type Need, needsOfInput, RefusedCall } from "./permit.ts";
import type { WriteRule } from "./permit.ts";

const HARMLESS = ["/", "/meta", "/rate_limit"];
const REPOSITORY = /^\/repos\/([\w-][\w.-]*\/[\w.-]+)(\/.*)?$/;
/** Timelines, forks and sub-issues are absent, since they show parts of other repositories. */
const READS = [
  /^(\/(readme|license|languages|contributors|tags|labels|milestones|branches(\/[^/]+)?))?$/,
  /^\/pulls(\/\d+(\/(commits|files|comments|reviews(\/\d+(\/comments)?)?))?|\/comments(\/\d+)?)?$/,
  /^\/issues(\/\d+(\/(comments|labels))?|\/comments(\/\d+)?)?$/,
  /^\/commits(\/[^/:]+(\/(check-runs|check-suites|status|statuses|comments))?)?$/,
  /^\/compare\/[^:]+$/,
  /^\/contents(\/.*)?$/,
  /^\/git\/(blobs|commits|ref|matching-refs|tags|trees)\/[^:]+$/,
  /^\/releases\/(latest|tags\/[^/]+)$/,
  /^\/check-runs\/\d+(\/annotations)?$/,
  /^\/actions\/(runs(\/\d+(\/attempts\/\d+)?(\/(jobs|logs))?)?|jobs\/\d+(\/logs)?)$/,
  /^\/actions\/workflows(\/[^/]+(\/runs)?)?$/,
];
const WRITES: [call: RegExp, rule: WriteRule][] = [
  [/^POST \/pulls$/, {
    fields: {
      title: "text",
      body: "text",
      draft: "flag",
      maintainer_can_modify: "flag",
      head,
      base,
    },
    required: ["head", "base"],
  }],
  [/^PATCH \/pulls\/(\d{1,10})$/, { fields: { title: "text", body: "text", base }, required: [] }],
  [/^POST \/issues\/(\d{1,10})\/comments$/, { fields: { body: "text" }, required: ["body"] }],
];

export interface RestCall {
  /** What to send, with its query. */
  path: string;
  needs: Need[];
  writes: boolean;
  /** The reply points at a file in GitHub's storage, which gh cannot reach by itself. */
  download: boolean;
}

/** Decides a REST call by allowlist. `target` is a path under the API's root, and its query. */
export function checkRest(method: string, target: string, body: unknown): RestCall {
  const [, path, query = ""] = /^(\/[^?#]*)(\?[^#]*)?$/.exec(target) ?? [];
  const plain = path === undefined ? undefined : unescaped(path);
  if (plain === undefined) throw new RefusedCall("the path is not in its plain form");
  const [, repository, rest = ""] = REPOSITORY.exec(path) ?? [];
  const shown = `${method} ${path.slice(0, 200)} is not available`;

  if (method === "GET" || method === "HEAD") {
    const call = {
      path: path + query,
      writes: false,
      download: /^\/actions\/.*\/logs$/.test(rest),
    };
    if (HARMLESS.includes(path)) return { ...call, needs: [] };
    // A server may route before or after it undoes escapes, so a colon counts either way.
    const escapedColon = rest.replace(/%3a/gi, ":");
    if (repository === undefined || !READS.some((pattern) => pattern.test(escapedColon))) {
      throw new RefusedCall(`${shown}: ${MAY_READ} (code, pull requests, issues and CI)`);
    }
    return { ...call, needs: [{ kind: "readable", repository }] };
  }
  for (const [pattern, rule] of repository === undefined ? [] : WRITES) {
    const [matched, number] = pattern.exec(`${method} ${rest}`) ?? [];
    if (matched === undefined) continue;
    const needs: Need[] = [{ kind: "ownRepository", repository }, ...needsOfInput(body, rule)];
    if (number !== undefined) needs.push({ kind: "ownPull", id: Number(number) });
    return { path, needs, writes: true, download: false };
  }
  throw new RefusedCall(`${shown}: ${MAY_WRITE}`);
}

/** Nothing if any layer on the way could resolve the path to another. */
function unescaped(path: string): string | undefined {
  if (!/^[!-~]*$/.test(path) || /%(?![0-9a-f]{2})/i.test(path)) return undefined;
  const plain = path.replace(/%(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  // deno-lint-ignore no-control-regex
  return /[\x00-\x1f\\%]|\/\/|\/\.\.?([/;]|$)/.test(plain) ? undefined : plain;
}
