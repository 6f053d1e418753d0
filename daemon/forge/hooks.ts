// Git reads hooks from one directory, and tools such as husky point it at their own. So a turn's
// directory outranks every setting, and each hook in it runs the project's hook of that name.
import { shellWord } from "../../core/text/shell.ts";
import type { SandboxFile } from "../runner/runner.ts";

export const TRAILER = "Radial-Agent";

/** Those that git runs on a developer's machine, bar two that it runs on every write. */
const PASSED_ON = [
  "applypatch-msg",
  "commit-msg",
  "post-applypatch",
  "post-checkout",
  "post-commit",
  "post-merge",
  "post-rewrite",
  "pre-applypatch",
  "pre-auto-gc",
  "pre-commit",
  "pre-merge-commit",
  "pre-rebase",
];

const FIND = `#!/bin/sh
hooks=$(git config --local --includes --type=path core.hooksPath) ||
  hooks=$(git rev-parse --git-common-dir)/hooks
theirs=$hooks/\${0##*/}
[ -x "$theirs" ] && ! [ "$theirs" -ef "$0" ] || theirs=true
`;

/** Both read the list of refs, and the project's hook may be what refuses the push. */
const PRE_PUSH = `${FIND}refs=$(cat)
[ -n "$refs" ] || exit 0
printf '%s\\n' "$refs" | "$theirs" "$@" || exit
if [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ]; then
  printf '%s\\n' "$refs" | git lfs pre-push "$@"
fi
`;

export function hookFiles(directory: string, agent: string): SandboxFile[] {
  // An empty message stays empty, so that git refuses it.
  const prepare = `${FIND}"$theirs" "$@" || exit
[ -n "$(git stripspace --strip-comments <"$1")" ] || exit 0
exec git interpret-trailers --in-place --if-exists addIfDifferent \\
  --trailer ${shellWord(`${TRAILER}: ${agent}`)} "$1"
`;
  return [
    ...PASSED_ON.map((name) => [name, `${FIND}exec "$theirs" "$@"\n`]),
    ["prepare-commit-msg", prepare],
    ["pre-push", PRE_PUSH],
  ].map(([name, content]) => ({ path: `${directory}/${name}`, content, mode: 0o755 }));
}
