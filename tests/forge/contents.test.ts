import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { objectPath } from "../../daemon/git/lfs.ts";
import { resolveUrl } from "../../daemon/git/submodules.ts";
import { output } from "../../rig/child.ts";
import { createRepository, git, startGitServer } from "../../rig/git.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";
import { allowed, BRANCH, commit, operator, signal, startTurn } from "./setup.ts";

const read = (dir: string, file: string) => readFileSync(join(dir, file), "utf8");
const person = {
  PATH: process.env.PATH!,
  HOME: tempDir({
    ".gitconfig":
      '[user]\nname = Ann\nemail = ann@example.test\n[protocol "file"]\nallow = always\n',
  }),
  GIT_CONFIG_NOSYSTEM: "1",
};
const sh = (cwd: string, script: string) => output(["sh", "-ec", script], { cwd, env: person });

async function link(parent, path: string, url: string, child): Promise<void> {
  const id = await git(child.path, "rev-parse", "HEAD");
  await sh(
    parent.workDir,
    `git config -f .gitmodules submodule.${path}.path ${path}
    git config -f .gitmodules submodule.${path}.url ${url}
    mkdir -p ${path}; git update-index --add --cacheinfo 160000,${id},${path}
    git add .gitmodules; git commit -qm Link; git push -q origin HEAD:main`,
  );
}

Deno.test("submodules are fetched within run.repos", async (t) => {
  await using server = await startGitServer({ auth: { username: "ann", password: "made-up" } });
  const [app, library, inner, other] = await Promise.all(
    ["app", "library", "inner", "other"].map((name) =>
      server.createRepository({ name }, { name: `acme/${name}` })
    ),
  );
  await link(library, "inner", "../inner.git", inner);
  await link(app, "vendor/library", library.url, library);
  await link(app, "other", "../other.git", other);
  const helper = '[credential]\nhelper = "!echo username=ann; echo password=made-up; :"\n';
  const env = { HOME: tempDir({ ".gitconfig": helper }) };
  await using op = operator([app.url, library.url, inner.url], { env });

  await t.step(
    "listed ones arrive at any depth, and another is named with its remedy",
    async () => {
      for (const _ of ["first", "later"]) {
        await using turn = await startTurn(await op.open());
        assert.equal(
          await turn.ok("cat vendor/library/name vendor/library/inner/name"),
          "libraryinner",
        );
        assert.equal(await turn.ok("git status --porcelain; ls other"), "");
        assert.match(
          await turn.ok("git submodule status vendor/library"),
          /^\w{40} vendor\/library/,
        );
        assert.match(
          turn.checkout.notes.join(),
          /^The submodule other is left empty: .*radiald allow/,
        );
        await turn.fails("grep -r made-up .");
      }
      assert.ok(!server.requests.some(({ url }) => url.includes("/other")));
    },
  );

  await t.step("allowing it is enough", async () => {
    op.settings.repos.push(allowed(other.url));
    const { dir, notes, giveBack } = await (await op.open()).checkout({}, signal);
    assert.deepEqual([read(dir, "other/name"), notes, giveBack], ["other", [], undefined]);
  });

  await t.step("a working copy supplies its own, with commits that are not pushed", async () => {
    const path = tempDir();
    await sh(
      path,
      `git clone -q ${app.path} .; git submodule -q init
      git config submodule.vendor/library.url ${library.path}; git submodule -q update vendor/library
      cd vendor/library; ${commit("unpushed")}; cd ../..; git commit -qam Update`,
    );
    await using local = operator([path]);
    const { dir } = await (await local.open()).checkout({}, signal);
    assert.equal(read(dir, "vendor/library/unpushed"), "text\n");
  });
});

Deno.test("a submodule's relative URL is resolved as git resolves it", async () => {
  const parents = ["https://host.test/acme/app.git", "git@host.test:acme/app", "/srv/git/app/"];
  const { workDir } = await createRepository({ a: "a" });
  await git(workDir, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},s`);
  await git(workDir, "config", "-f", ".gitmodules", "submodule.s.path", "s");
  for (const parent of parents) {
    for (const url of ["./lib", "../../other/lib.git"]) {
      const expected = await sh(
        workDir,
        `git config remote.origin.url ${parent}; git config -f .gitmodules submodule.s.url ${url}
        git submodule -q init; git config submodule.s.url; git config --remove-section submodule.s`,
      );
      assert.equal(resolveUrl(url, parent), expected);
    }
  }
});

Deno.test("Git LFS files are fetched and pushed", async (t) => {
  await program("git-lfs");
  const { workDir: path } = await createRepository({ a: "a" });
  await sh(
    path,
    `git remote remove origin; git lfs install; git lfs track '*.bin'
    echo old > picture.bin; git add -A; git commit -qm Old
    echo new > picture.bin; echo lost > lost.bin; git add -A; git commit -qm New`,
  );
  const stored = (text: string) =>
    objectPath(join(path, ".git/lfs"), createHash("sha256").update(`${text}\n`).digest("hex"));
  await sh(path, "rm lost.bin");
  rmSync(stored("lost"));
  await using op = operator([path]);
  const repository = await op.open();
  await using turn = await startTurn(repository);

  await t.step("the checkout has their contents, and names one that is lost", async () => {
    assert.equal(await turn.ok("cat picture.bin; git status --porcelain"), "new");
    assert.match(turn.checkout.notes.join(), /could not fetch lost\.bin, left as pointers/);
  });

  await t.step("an older version comes through the daemon", async () => {
    const older = "git cat-file --filters HEAD~:picture.bin";
    assert.equal(await turn.ok(older), "old");
  });

  await t.step("a new one reaches the remote as an object, with its push alone", async () => {
    await turn.ok(commit("added.bin", "added"));
    assert.match(await turn.fails("git push --no-verify origin HEAD"), /git lfs push origin HEAD/);
    await turn.fails("git push origin HEAD:main");
    assert.ok(!existsSync(stored("added")));
    await turn.ok("git push origin HEAD");
    assert.match(await git(path, "show", `${BRANCH}:added.bin`), /^version https:/);
    assert.equal(readFileSync(stored("added"), "utf8"), "added\n");
    const { dir } = await repository.checkout({ branch: BRANCH }, signal);
    assert.equal(read(dir, "added.bin"), "added\n");
  });
});

Deno.test("a clone made with --filter=blob:none serves as a remote", async () => {
  const upstream = await createRepository({ a: "old" });
  await upstream.commit({ a: "new" });
  await git(upstream.path, "config", "uploadpack.allowFilter", "true");
  const path = tempDir();
  await git(path, "clone", "--filter=blob:none", `file://${upstream.path}`, ".");
  const packs = () => readdirSync(join(path, ".git/objects/pack"));
  const before = packs();
  {
    await using op = operator([path]);
    const repository = await op.open();
    await using turn = await startTurn(repository);
    assert.equal(await turn.ok("git show HEAD~:a"), "old");
    assert.deepEqual(packs(), before);
    await turn.ok(`${commit("a")}; git push origin HEAD`);
    await turn.forge.deliver({ title: "", body: "" }, signal);
    await upstream.commit({ a: "skipped" });
    await upstream.commit({ a: "newest" });
    await git(path, "pull", "--ff-only");
    const { dir } = await repository.checkout({}, signal);
    assert.equal(await git(dir, "show", "HEAD~:a"), "skipped");
  }
  rmSync(upstream.path, { recursive: true });
  await using op = operator([path]);
  await assert.rejects(
    (await op.open()).checkout({ branch: "radial/impl-2" }, signal),
    /is a partial clone/,
  );
});
