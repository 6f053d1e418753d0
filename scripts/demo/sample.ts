// The sample repository, what is asked of it, and what the scripted model does about that.
import { type ModelCall, shell, submit } from "../../rig/model.ts";

export const TEST_COMMAND = "sh test.sh";
export const GOAL = "Make test.sh pass: slug.sh should turn any title into a URL slug";
export const REVIEW = "Also add a test for a title with dashes at both ends";

export const FILES: Record<string, string> = {
  "README.md": "# slug\n\n`sh slug.sh TITLE` prints a URL slug. `sh test.sh` tests it.\n",
  "slug.sh": `printf '%s\\n' "$1" | tr 'A-Z ' 'a-z-'\n`,
  "test.sh": `set -e
check() {
  got=$(sh slug.sh "$1")
  [ "$got" = "$2" ] || { echo "FAIL: '$1' gave '$got', not '$2'"; exit 1; }
  echo "ok: '$1' gives '$2'"
}
check "Hello World" hello-world
check "Ready, set... go!" ready-set-go
`,
};

const PLAN =
  `1. In slug.sh, turn each run of characters other than letters and digits into one dash.
2. Drop a dash at either end.`;

const IMPLEMENTATION = [
  `cat > slug.sh <<'END'
printf '%s\\n' "$1" | tr 'A-Z' 'a-z' | sed -E 's/[^a-z0-9]+/-/g; s/^-|-$//g'
END`,
  `echo 'check "--Draft--" draft' >> test.sh`,
  TEST_COMMAND,
  submit.implementation("Collapse punctuation in slugs", "slug.sh follows the plan."),
];

/** The second plan differs only if the review really reached the model's prompt. */
function commands({ type, prompt }: ModelCall): string[] {
  if (type === "implementation") return IMPLEMENTATION;
  if (!prompt.includes(REVIEW)) {
    return [`cat slug.sh; ${TEST_COMMAND}`, submit.artifact("Collapse punctuation", PLAN)];
  }
  const added = "3. As the review asks, test a title with dashes at both ends.";
  return [submit.artifact("Collapse punctuation, and test the ends", `${PLAN}\n${added}`)];
}

export const SCRIPT = shell(commands);
