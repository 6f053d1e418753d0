import { RadialError } from "../errors.ts";

export const MAX_BRANCH_LENGTH = 255;

/** The rules of `git check-ref-format --branch`, each with what breaking it is called. */
const RULES: [RegExp, string][] = [
  [/^$/, "is empty"],
  [/^-/, "would be read as an option"],
  [/[\p{Cc} ]/u, "holds a space or a control character"],
  [/[~^:?*[\\]|\.\.|@\{/, "holds one of ~ ^ : ? * [ \\ .. @{"],
  [/^\/|\/$|\/\//, "has an empty part between slashes"],
  [/(^|\/)\.|\.lock(\/|$)|\.$/, "has a part that starts with a dot, or ends with a dot or .lock"],
  [/^(HEAD|@)$/, "is a name that git reserves"],
];

/** Returns the name without the spaces around it, or throws if git would not take it. */
export function checkBranchName(input: string): string {
  const name = input.trim();
  const broken = name.length > MAX_BRANCH_LENGTH
    ? `is over ${MAX_BRANCH_LENGTH} characters`
    : RULES.find(([pattern]) => pattern.test(name))?.[1];
  if (broken === undefined) return name;
  const shown = JSON.stringify(name.slice(0, 80).replace(/\p{C}/gu, "?"));
  throw new RadialError(`the branch name ${shown} ${broken}; use a name such as "main".`);
}

/** Returns the id, or throws unless it is a whole SHA-1 or SHA-256 in lower case. */
export function checkCommitId(id: string): string {
  if (/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id)) return id;
  throw new RadialError(
    `the commit ${JSON.stringify(id.slice(0, 80))} is not 40 or 64 lowercase hex digits; ` +
      "use what `git rev-parse HEAD` prints",
  );
}

/** Whether it is a branch that agents push. */
export function isReservedBranch(name: string): boolean {
  return name.startsWith("radial/impl-");
}
