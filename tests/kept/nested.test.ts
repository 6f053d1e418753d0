// Work in submodules and Git LFS, packed and put back in a second checkout.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { runGit } from "../../core/git/run.ts";
import script from "../../daemon/kept/pack.sh" with { type: "text" };
import { unpack } from "../../daemon/kept/unpack.ts";
import { tempDir } from "../../rig/temp.ts";

const env = {
  PATH: process.env.PATH,
  HOME: tempDir({
    ".gitconfig":
      '[user]\nname = Bot\nemail = bot@radial.invalid\n[protocol "file"]\nallow = always\n',
  }),
};
const sh = (cwd, commands) =>
  execFileSync("bash", ["-ec", commands], { cwd, env, encoding: "utf8", stdio: "pipe" });

/** Does `commands` in one checkout, and returns another that was given that work. */
async function carryOver(checkOut, commands) {
  const [first, second] = [tempDir(), tempDir()];
  sh(first, `${checkOut}; ${commands}`);
  sh(second, checkOut);
  const bundle = join(second, "bundle");
  const args = ["-c", script, "pack", "1000000000", "", "notes", "repo", "origin/main"];
  writeFileSync(bundle, execFileSync("bash", args, { cwd: first, env, stdio: "pipe" }));
  const cwd = join(second, "repo");
  const git = (args, more) => runGit(args, { cwd, env: { ...env, ...more } });
  await unpack(git, { bundle, folder: join(second, "notes"), spareIndex: join(second, "index") });
  return cwd;
}

Deno.test("a submodule's work comes back", async (t) => {
  const library = tempDir({ a: "one\n" });
  sh(library, "git init -qb main; git add .; git commit -qm One");
  const origin = tempDir();
  sh(origin, `git init -qb main; git submodule -q add ${library} lib; git commit -qm Start`);
  sh(library, "echo two > a; git commit -qam Two");
  // A turn's submodule starts with no reflog.
  const checkOut = `git clone -q --recurse-submodules ${origin} repo; cd repo
    rm -r .git/modules/lib/logs`;

  await t.step("files that were committed there, and then named by a commit outside", async () => {
    const cwd = await carryOver(
      checkOut,
      `cd lib; echo mine > a; git commit -qam Mine; echo new > b; cd ..; git commit -qam Outer`,
    );
    assert.equal(sh(cwd, "cat lib/a lib/b; git log -1 --format=%s"), "mine\nnew\nOuter\n");
  });

  await t.step("a move to a newer commit", async () => {
    const cwd = await carryOver(checkOut, "git -C lib checkout -q main; git commit -qam Newer");
    assert.equal(sh(cwd, "cat lib/a; git status --short"), "two\n");
  });
});

Deno.test("the new Git LFS objects are kept, and no others", async () => {
  const add =
    `add() { oid=$(echo $1 | sha256sum | cut -c-64); at=.git/lfs/objects/\${oid:0:2}/\${oid:2:2}
    mkdir -p $at; echo $1 > $at/$oid
    printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize 4\\n' $oid > $1; }`;
  const origin = tempDir();
  sh(origin, `${add}; git init -qb main; add old; git add .; git commit -qm Start`);
  const checkOut = `git clone -q ${origin} repo; cd repo`;
  const work = "add new; git add .; git commit -qm New";
  for (const commands of [`add old; ${work}`, `${work}; add old; git gc -q`]) {
    const cwd = await carryOver(checkOut, `${add}; ${commands}`);
    assert.equal(sh(cwd, "cat .git/lfs/objects/*/*/*"), "new\n");
  }
});
