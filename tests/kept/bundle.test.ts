// The packing script and its inverse, run directly on repositories that the test made.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { checkOut } from "../../daemon/kept/checkout.ts";
import script from "../../daemon/kept/pack.sh" with { type: "text" };
import { KeptStore } from "../../daemon/kept/store.ts";
import { tempDir } from "../../rig/temp.ts";

const env = {
  PATH: process.env.PATH,
  HOME: tempDir({ ".gitconfig": "[user]\nname = Bot\nemail = bot@radial.invalid\n" }),
};
const sh = (cwd, commands) =>
  execFileSync("bash", ["-ec", commands], { cwd, env, encoding: "utf8", stdio: "pipe" });

const origin = tempDir({ a: "a\n", b: "b\n", "dir/c": "c\n", ".gitignore": "*.log\n" });
sh(origin, "git init -qb main; git add .; git commit -qm Start");

/** Everything that an agent would notice. */
const LOOK = `git status --short --branch; git log --all --not --remotes --format='%H %D' | sort
  git diff; git diff --cached; git stash list; cat .git/MERGE_HEAD 2>/dev/null || true
  find . -name .git -prune -o -name '*.log' -o \\( -type f -o -type l \\) -printf '%p %y %l %s\\n' |
    sort`;

function workIn(commands) {
  const root = tempDir();
  sh(root, `git clone -q ${origin} repo; cd repo; git checkout -qb radial/impl-x; ${commands}`);
  return root;
}

function pack(root, { largest = 1e9, known = "", repo = "repo" } = {}) {
  const args = ["-c", script, "pack", String(largest), known, "notes", repo, "origin/main"];
  const { status, stdout, stderr } = spawnSync("bash", args, { cwd: root, env });
  return { status, bundle: stdout, said: String(stderr).trim() };
}

async function roundTrip(root, options = {}) {
  const { status, bundle, said } = pack(root, options);
  assert.equal(status, 0, said);
  const store = new KeptStore({ dataDir: tempDir(), days: 7, totalMb: 100, log: assert.fail });
  const repository = options.repo === "" ? undefined : { url: origin, mirror: origin };
  const kept = await store.add({ turn: 1, request: "at://r", repository });
  writeFileSync(kept.bundles.work, bundle);
  return await checkOut(kept, join(tempDir(), "out"));
}

const CASES = {
  "a commit, an edit, a staged edit, a deletion and new files": `
    echo 1 >> a; git commit -qam One; echo 2 >> a; git add a; echo 3 >> a; rm b; echo x > x.log
    mkdir -p 'new dir'; echo n > 'new dir/-é\n'; ln -s nowhere link; chmod +x dir/c`,
  "edits with no commit": "echo 1 >> a; rm -r dir; echo file > dir",
  "another branch, stashes and a detached HEAD": `
    echo 1 >> a; git stash -q; echo 2 >> b; git stash push -qm second
    git checkout -qb side; echo 3 >> a; git commit -qam Side
    git checkout -q radial/impl-x; echo 4 >> a; git commit -qam Mine
    git checkout -q --detach; echo 5 >> a; git commit -qam Adrift`,
  "an unfinished merge": `
    git checkout -qb side; echo 1 >> b; git commit -qam Side
    git checkout -q radial/impl-x; echo 2 >> a; git commit -qam Mine; git merge -q --no-commit side`,
  "a lock that a killed git left": "echo 1 >> a; touch .git/index.lock",
};

for (const [name, commands] of Object.entries(CASES)) {
  Deno.test(`work comes back as it was: ${name}`, async () => {
    const root = workIn(commands);
    const before = sh(join(root, "repo"), LOOK);
    const { directory } = await roundTrip(root);
    assert.equal(sh(directory, LOOK), before);
    assert.equal(sh(join(root, "repo"), LOOK), before);
  });
}

Deno.test("the files survive a conflict, a nested repository and the loss of .git", async () => {
  const cases = {
    a: `git checkout -qb side; echo 1 >> a; git commit -qam Side; git checkout -q radial/impl-x
      echo 2 >> a; git commit -qam Mine; git merge side || true`,
    "inner/file": "git init -q inner; echo inner > inner/file",
    b: "rm -rf .git; echo 1 >> b",
    "dir/c": "echo garbage > .git/index; echo 1 >> dir/c",
  };
  for (const [path, commands] of Object.entries(cases)) {
    const root = workIn(commands);
    const { directory } = await roundTrip(root);
    const read = (parent) => readFileSync(join(parent, path), "utf8");
    assert.equal(read(directory), read(join(root, "repo")));
  }
});

Deno.test("the operator's checkout has none of the agent's hooks or settings", async () => {
  const root = workIn(`echo 1 >> a; git config core.pager 'echo mine'
    echo 'echo mine' > .git/hooks/post-checkout; mkdir ../notes; echo draft > ../notes/plan.md`);
  const { directory, notes } = await roundTrip(root);
  assert.doesNotMatch(readFileSync(join(directory, ".git/config"), "utf8"), /mine/);
  assert.ok(!existsSync(join(directory, ".git/hooks/post-checkout")));
  assert.equal(readFileSync(join(notes, "plan.md"), "utf8"), "draft\n");
  const drafts = await roundTrip(root, { repo: "" });
  assert.equal(sh(drafts.directory, "ls -A"), "plan.md\n");
});

Deno.test("pushed or unchanged work is not packed, and large new files can be left out", async () => {
  const pushed = "echo 1 >> a; git commit -qam One; git update-ref refs/remotes/origin/x HEAD";
  const clean = pack(workIn(pushed));
  assert.deepEqual([clean.status, clean.bundle.length], [0, 0]);
  const root = workIn("echo small > small; seq 1000 > large");
  const known = pack(root).said;
  assert.equal(pack(root, { known }).status, 3);
  sh(root, "echo more >> repo/small");
  const { directory } = await roundTrip(root, { known, largest: 100 });
  assert.equal(sh(directory, "git status --short"), "?? small\n");
});
