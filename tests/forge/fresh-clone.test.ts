import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import process from "node:process";
import * as fc from "fast-check";
import { parseGitUrl } from "../../core/git/url.ts";
import { UNSETTLED_COMMITS } from "../../daemon/git/packs.ts";
import { operatorRemote } from "../../daemon/git/remote.ts";
import { GitStore } from "../../daemon/git/store.ts";
import { output } from "../../rig/child.ts";
import { createRepository, git } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { allowed, operator, signal } from "./setup.ts";

const env = { PATH: process.env.PATH!, GIT_CONFIG_NOSYSTEM: "1" };
const NAMES = ["release", "release/1.0", "Topic", "topic", "side"];
const ATTRIBUTES = [
  "",
  "* text eol=crlf",
  "*.txt ident",
  "*.txt text working-tree-encoding=UTF-16LE",
  "* -text",
];

/** Files with their modes, the remote's refs, and every object, reachable or not. */
async function contents(dir: string) {
  const files = fs.readdirSync(dir, { recursive: true }).map(String)
    .filter((path) => !/^\.git($|\/)/.test(path)).sort().map((name) => {
      const [path, stats] = [join(dir, name), fs.lstatSync(join(dir, name))];
      const link = stats.isSymbolicLink() && fs.readlinkSync(path);
      return [name, stats.isFile() ? fs.readFileSync(path, "latin1") : link, stats.mode & 0o170100];
    });
  const script = `git symbolic-ref HEAD; git for-each-ref; git symbolic-ref refs/remotes/origin/HEAD
    git cat-file --batch-all-objects --batch-check; git ls-files --stage; cat .git/shallow 2>&- || :`;
  return { files, git: (await output(["sh", "-ec", script], { cwd: dir, env })).split("\n") };
}

/** A daemon's store for the repository at `path`. */
function watch(path: string) {
  const dataDir = tempDir();
  const open = () => new GitStore({ dataDir, owner: undefined, log: assert.fail });
  let store = open();
  const remote = operatorRemote(parseGitUrl(path), env);
  const mirror = () => store.mirror(path, () => Promise.resolve(remote));
  return {
    mirror,
    take: async (at = {}) => store.checkouts.take(await mirror(), at, signal),
    restart: async () => void (await store.close(), store = open()),
    /** The checkout goes back, so that the next is this one, moved. */
    async compare() {
      const fresh = tempDir();
      const [checkout] = await Promise.all([
        this.take(),
        git(fresh, "clone", "--no-local", path, "."),
      ]);
      const [ours, theirs] = await Promise.all([checkout.dir, fresh].map(contents));
      assert.deepEqual(ours, theirs);
      checkout.giveBack!();
    },
    [Symbol.asyncDispose]: () => store.close(),
  };
}

const name = fc.constantFrom(...NAMES);
const branch = fc.constantFrom("main", "main", "main", ...NAMES);
const edit = fc.oneof(
  fc.tuple(
    fc.constantFrom("100644", "100755", "120000"),
    fc.constantFrom("a.txt", "d", "d/b.txt", "D/c"),
    fc.nat(3),
  )
    .map(([mode, path, n]) =>
      `M ${mode} inline ${path}\n${data(mode === "120000" ? `to-${n}` : `$Id$\n${n}\n`)}`
    ),
  fc.tuple(fc.constantFrom("", "d/", "e/"), fc.constantFrom(...ATTRIBUTES))
    .map(([dir, text]) => `M 100644 inline ${dir}.gitattributes\n${data(`${text}\n`)}`),
  fc.constantFrom("a.txt", "d", "e", ".gitattributes").map((path) => `D ${path}\n`),
  fc.constant(`M 160000 ${"1".repeat(40)} d\n`),
);
const change = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      commit: branch,
      back: fc.constantFrom(0, 0, 0, 1, 30),
      edits: fc.array(edit, { maxLength: 3 }),
    }),
  },
  { weight: 2, arbitrary: fc.record({ tag: name, at: branch, annotated: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ drop: fc.constantFrom("heads", "tags"), nth: fc.nat(4) }) },
  fc.record({ head: fc.nat(4) }),
  fc.record({ restart: fc.constant(true) }),
);

function data(text: string): string {
  return `data ${text.length}\n${text}\n`;
}

let clock = 0;
function commitText(ref: string, from: string | undefined, edits: string[]): string {
  return `commit ${ref}\ncommitter Rig <rig@example.test> ${++clock} +0000\n${data("Change")}` +
    `${from ? `from ${from}\n` : ""}${edits.join("")}\n`;
}

async function apply(path: string, step): Promise<void> {
  const listing = await git(path, "for-each-ref", "--format=%(HEAD) %(refname)");
  const refs = listing.split("\n").map((line) => line.replace(/^\*?\s*/, ""));
  const current = /^\* (.*)$/m.exec(listing)![1];
  const existing = (name: string) =>
    refs.includes(`refs/heads/${name}`) ? `refs/heads/${name}` : current;
  /** Deletes whatever git could not hold beside `ref`. Returns false if that is HEAD's branch. */
  const makeRoom = async (ref: string) => {
    const clashes = refs.filter((other) =>
      other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`)
    );
    if (clashes.includes(current)) return false;
    for (const other of clashes) await git(path, "update-ref", "-d", other);
    return true;
  };
  const pick = (kind: string, nth: number) => {
    const others = refs.filter((ref) => ref.startsWith(`refs/${kind}/`) && ref !== current);
    return others[nth % others.length];
  };
  if (step.commit) {
    const from = await git(path, "rev-list", "-1", `--skip=${step.back}`, existing(step.commit));
    if (!await makeRoom(`refs/heads/${step.commit}`)) return;
    const input = commitText(`refs/heads/${step.commit}`, from, step.edits);
    await output(["git", "fast-import", "--quiet", "--force"], { cwd: path, env, input });
  } else if (step.tag) {
    await makeRoom(`refs/tags/${step.tag}`);
    await git(
      path,
      "tag",
      "-f",
      ...step.annotated ? [`-m${++clock}`] : [],
      step.tag,
      existing(step.at),
    );
  } else if (step.drop && pick(step.drop, step.nth)) {
    await git(path, "update-ref", "-d", pick(step.drop, step.nth));
  } else if (step.head !== undefined && pick("heads", step.head)) {
    await git(path, "symbolic-ref", "HEAD", pick("heads", step.head));
  }
}

async function history(commits: number): Promise<string> {
  const path = tempDir();
  await git(path, "init", "--bare", "--initial-branch=main");
  const input = Array.from(
    { length: commits },
    (_, n) =>
      commitText("refs/heads/main", undefined, [
        `M 100644 inline ${n % 2 ? "a" : "e/f"}.txt\n${data(`$Id$\n${n}\n`)}`,
      ]),
  );
  await output(["git", "fast-import", "--quiet"], { cwd: path, env, input: input.join("") });
  return path;
}

Deno.test("whatever happens to a remote, a checkout equals a fresh clone of it", async () => {
  const rounds = fc.array(fc.array(change, { minLength: 1, maxLength: 3 }), {
    minLength: 6,
    maxLength: 8,
  });
  const property = fc.asyncProperty(
    fc.constantFrom(2, UNSETTLED_COMMITS + 15),
    rounds,
    async (commits, rounds) => {
      const path = await history(commits);
      await using daemon = watch(path);
      await daemon.compare();
      for (const steps of rounds) {
        for (const step of steps) await ("restart" in step ? daemon.restart() : apply(path, step));
        await daemon.compare();
      }
    },
  );
  const numRuns = Number(process.env.RADIAL_PROPERTY_RUNS ?? 6);
  await fc.assert(property, { seed: 16, numRuns, endOnFailure: true });
});

Deno.test("the changes that a kept copy gets wrong most easily", async (t) => {
  const path = await history(UNSETTLED_COMMITS + 5);
  await using daemon = watch(path);
  const after = async (...steps) => {
    for (const step of steps) await apply(path, step);
    await daemon.compare();
  };
  const secret = [`M 100644 inline secret\n${data("made-up secret\n")}`];

  await t.step("a tag gives way to a folder of tags", async () => {
    await after({ tag: "release", at: "main" });
    await after({ tag: "release/1.0", at: "main" });
  });

  await t.step("attributes change how unchanged files are written", async () => {
    const edits = [`M 100644 inline .gitattributes\n${data("* text eol=crlf ident\n")}`];
    await after({ commit: "main", back: 0, edits });
    await after({ commit: "main", back: 0, edits: ["D .gitattributes\n"] });
  });

  await t.step(
    "a deleted branch's objects leave the mirror, and its oldest pack stays",
    async () => {
      const mirror = await daemon.mirror();
      const packs = () => fs.readdirSync(join(mirror.directory, "objects/pack"));
      const seen: string[][] = [];
      for (const _ of [1, 2]) {
        await after({ commit: "side", back: 0, edits: secret });
        const blob = await git(path, "rev-parse", "side:secret");
        await after({ drop: "heads", nth: 0 }, { commit: "main", back: 0, edits: [] });
        assert.notEqual((await mirror.tryGit(["cat-file", "-e", blob])).code, 0);
        seen.push(packs());
      }
      assert.ok(seen[0].some((pack) => seen[1].includes(pack)));
    },
  );

  await t.step("a commit that is kept for one turn is in no other's checkout", async () => {
    await after({ commit: "side", back: 0, edits: secret });
    const commit = await git(path, "rev-parse", "side");
    await daemon.take({ commit });
    await git(path, "branch", "-D", "side");
    await git(path, "gc", "--prune=now");
    await daemon.compare();
    const { dir } = await daemon.take({ commit });
    assert.equal(fs.readFileSync(join(dir, "secret"), "latin1"), "made-up secret\n");
    await git(dir, "fsck", "--connectivity-only");
    await git(path, "fetch", dir, "HEAD:refs/heads/side");
    await daemon.compare();
  });

  await t.step("a ref's file is taken, as on a disk that ignores case", async () => {
    const refs = join((await daemon.mirror()).directory, "refs/heads");
    fs.mkdirSync(refs, { recursive: true });
    fs.writeFileSync(join(refs, "topic.lock"), "");
    await after({ commit: "Topic", back: 0, edits: [] }, { commit: "topic", back: 0, edits: [] });
    assert.ok(!fs.existsSync(refs));
  });

  await t.step("HEAD moves to another branch at the same commit", async () => {
    await git(path, "branch", "twin", "main");
    await daemon.compare();
    await git(path, "symbolic-ref", "HEAD", "refs/heads/twin");
    await daemon.compare();
  });

  await t.step("the repository is replaced, by one with another hash function too", async () => {
    for (const format of ["sha1", "sha256"]) {
      fs.rmSync(path, { recursive: true });
      await git("/", "init", `--object-format=${format}`, "--initial-branch=main", path);
      await git(path, "commit", "--allow-empty", "-m", "Another");
      await daemon.compare();
    }
  });
});

Deno.test("a shallow remote is followed as it deepens", async () => {
  const [upstream, path] = [await history(5), tempDir()];
  await git(path, "clone", "--depth=1", `file://${upstream}`, ".");
  await using daemon = watch(path);
  await daemon.compare();
  for (const more of ["--deepen=1", "--unshallow"]) {
    await git(path, "fetch", more);
    await daemon.compare();
  }
});

Deno.test("allowing a path does not allow the next repository there", async () => {
  const { workDir } = await createRepository({ old: "old" });
  const firstCommit = await git(workDir, "rev-parse", "HEAD");
  await using op = operator([workDir], { repos: [allowed(workDir, { firstCommit })] });
  const repository = await op.open();
  await repository.checkout({}, signal);
  fs.rmSync(workDir, { recursive: true });
  await git("/", "init", workDir);
  await git(workDir, "commit", "--allow-empty", "-m", "Another");
  await assert.rejects(
    repository.checkout({}, signal),
    /no longer the repository that was allowed/,
  );
});
