// The sample repository, what is asked of it, and what the scripted model does about that.
import { type ModelCall, quote, shell, submit } from "../../rig/model.ts";

export const TEST_COMMAND = "python -m unittest";
export const GOAL = "Make the tests pass: slug() should turn any title into a URL slug";
export const REVIEW = "Also add a test for a title with dashes at both ends";

export const LARGE_GOAL = "Add a length limit and unique slugs, each in a module, then a command " +
  "that uses both. Propose them as three tasks.";

export const FILES: Record<string, string> = {
  "README.md": `# slug\n\n\`slug(title)\` gives a URL slug. \`${TEST_COMMAND}\` tests it.\n`,
  ".gitignore": "__pycache__\n",
  ".python-version": "3.12\n",
  "slug.py": 'def slug(title):\n    return title.lower().replace(" ", "-")\n',
  "test_slug.py": `import unittest
from slug import slug


class SlugTest(unittest.TestCase):
    def test_words(self):
        self.assertEqual(slug("Hello World"), "hello-world")

    def test_punctuation(self):
        self.assertEqual(slug("Ready, set... go!"), "ready-set-go")
`,
};

const PLAN =
  `1. In slug.py, turn each run of characters other than letters and digits into one dash.
2. Drop a dash at either end.`;

const IMPLEMENTATION = [
  `cat > slug.py <<'END'
import re


def slug(title):
    return re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")
END`,
  `cat >> test_slug.py <<'END'

    def test_ends(self):
        self.assertEqual(slug("--Draft--"), "draft")
END`,
  TEST_COMMAND,
  submit.implementation("Collapse punctuation in slugs", "slug.py follows the plan."),
];

const TASKS = [
  { key: "limit", title: "Cut a slug to a length" },
  { key: "unique", title: "Number a slug that is taken" },
  { key: "command", title: "Print slugs from the command line", after: ["limit", "unique"] },
];

/** The last one runs only if it was given the code of the other two. */
const MODULES: Record<string, string> = {
  limit: 'def limit(slug, most):\n    return slug[:most].rstrip("-")',
  unique: 'def unique(slug, taken):\n    return f"{slug}-2" if slug in taken else slug',
  command: `from limit import limit
from slug import slug
from unique import unique

print(unique(limit(slug("Hello, big world"), 10), {"hello-big"}))`,
};

function graphCommands({ type, prompt }: ModelCall): string[] {
  if (type === "plan") {
    const plan = submit.artifact("Three modules", "Two modules side by side, then the command.");
    return [`echo ${quote(JSON.stringify(TASKS))} | ${plan} --tasks-file -`];
  }
  const { key, title } = TASKS.find(({ title }) => prompt.includes(`> ${title}\n`))!;
  return [
    `cat > ${key}.py <<'END'\n${MODULES[key]}\nEND`,
    `python ${key}.py && ${submit.implementation(title, `See ${key}.py.`)}`,
  ];
}

/** The second plan differs only if the review really reached the model's prompt. */
function commands({ type, prompt }: ModelCall): string[] {
  if (type === "implementation") return IMPLEMENTATION;
  if (!prompt.includes(REVIEW)) {
    return [`python --version; ${TEST_COMMAND}`, submit.artifact("Collapse punctuation", PLAN)];
  }
  const added = "3. As the review asks, test a title with dashes at both ends.";
  return [submit.artifact("Collapse punctuation, and test the ends", `${PLAN}\n${added}`)];
}

export const SCRIPT = shell((call) =>
  call.prompt.includes(LARGE_GOAL) ? graphCommands(call) : commands(call)
);
