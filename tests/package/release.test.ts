import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { SERVICE_SOCKET } from "../../core/control/socket.ts";
import { parseConfigText } from "../../daemon/config/parse.ts";
import { hostTarget, targetNamed } from "../../scripts/build/targets.ts";
import { formatsFor, makePackages } from "../../scripts/package/formats.ts";
import { thirdPartyNotices } from "../../scripts/package/notices.ts";
import { installScript, writeIndex } from "../../scripts/package/release.ts";
import { makeSiteArchive, UNPLACED } from "../../scripts/package/site.ts";
import { ROOT } from "../../rig/cache.ts";
import { output, run } from "../../rig/child.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";

/** Packages tiny programs, since what is tested here is everything around them. */
async function pack(format, target = hostTarget()) {
  const names = ["radial", "radiald", "radial.exe", "radiald.exe", "radial-sidecar"];
  const binaries = tempDir(Object.fromEntries(names.map((n) => [n, `#!/bin/sh\necho ${n} 1\n`])));
  return (await makePackages({ target, binaries, out: tempDir() }, [format]))[0];
}

Deno.test("the install script", async (t) => {
  const archive = await pack("archive");
  const release = dirname(archive);
  const [script] = await writeIndex(release, await installScript(`file://${release}/`));
  const prefix = join(tempDir(), "my programs");
  const install = (...args) =>
    run(["sh", "-s", "--", "--prefix", prefix, ...args], {
      input: readFileSync(script),
      env: { PATH: process.env.PATH, HOME: tempDir() },
    });
  const refused = async (pattern, ...args) => {
    const { code, stderr } = await install(...args);
    assert.notEqual(code, 0);
    assert.match(stderr, /^install\.sh: [^\n]+\n$/);
    assert.match(stderr, pattern);
  };

  await t.step("installs from the place it was made for, and again over that", async () => {
    await output(["sha256sum", "--check", "--strict", "SHA256SUMS"], { cwd: release });
    for (const _ of ["first", "again"]) {
      assert.match((await install()).stdout, /Installed radial 1/);
    }
    assert.deepEqual(readdirSync(prefix).sort(), ["bin", "lib", "share"]);
    assert.equal(await output([join(prefix, "lib/radial/radial-sidecar")]), "radial-sidecar 1");
    assert.ok(existsSync(join(prefix, "share/man/man1/radiald.1")));
  });

  await t.step("refuses a damaged archive or a wrong place, and changes nothing", async () => {
    const { ino } = statSync(join(prefix, "bin/radial"));
    appendFileSync(archive, "\0");
    await refused(/does not match its checksum/);
    await refused(
      /has no archive for linux/,
      "--base-url",
      `file://${tempDir({ SHA256SUMS: "" })}`,
    );
    await refused(/cannot download .*[Pp]rotocol/, "--base-url", "http://127.0.0.1:1");
    await refused(/no option --force/, "--force");
    assert.equal(statSync(join(prefix, "bin/radial")).ino, ino);
    await assert.rejects(installScript("https://example.com/it's"), /--base-url must be/);
  });
});

Deno.test("the Windows archive has a Linux sidecar where radiald looks, and no .deb", async () => {
  const windows = targetNamed("windows-x64");
  const unzip = await program("unzip", { apt: ["unzip"] });
  const names = await output([unzip, "-Z1", await pack("archive", windows)]);
  assert.match(names, /-windows-x64\/bin\/radiald\.exe$/m);
  assert.match(names, /-windows-x64\/lib\/radial\/radial-sidecar$/m);
  assert.deepEqual(formatsFor(windows), ["archive"]);
  assert.throws(() => formatsFor(windows, ["deb"]), /windows-x64 has no deb/);
});

Deno.test("the .rpm keeps its settings, and gives them to the service user alone", async () => {
  const file = await pack("rpm", targetNamed("linux-arm64"));
  const query = (format) => output(["rpm", "--query", "--package", "--queryformat", format, file]);
  const files = await query(
    "[%{FILENAMES} %{FILEMODES:perms} %{FILEUSERNAME} %{FILEFLAGS:fflags}\n]",
  );
  for (
    const line of [
      "/etc/radial/radial.json -rw------- radial cn",
      "/etc/radial/radiald.env -rw------- radial cn",
      "/var/lib/radial drwx------ radial",
      "/usr/lib/radial/radial-sidecar -rwxr-xr-x root",
      "/usr/lib/systemd/system/radiald.service -rw-r--r-- root",
      "/usr/share/doc/radial/THIRD-PARTY-NOTICES -rw-r--r-- root dl",
    ]
  ) assert.ok(files.includes(line), `${line} is not in:\n${files}`);
  assert.match(await query("%{ARCH} %{PREIN}"), /^aarch64 [^]*useradd --system/);
});

Deno.test("the service's settings name the socket that clients try, and drain in time", () => {
  const read = (name) => readFileSync(join(ROOT, "packaging/service", name), "utf8");
  const { run } = parseConfigText(read("radial.json"), "radial.json");
  assert.equal(run.controlSocket, SERVICE_SOCKET);
  assert.ok(run.drainMs < /TimeoutStopSec=(\d+)min/.exec(read("radiald.service"))[1] * 60_000);
});

Deno.test("the notices cover what ships, however indirectly, and not the tests' tools", () => {
  const notices = thirdPartyNotices();
  for (const name of ["@number0/iroh", "libsql", "docker-modem", "@fontsource-variable/inter"]) {
    assert.match(notices, new RegExp(`^${name} \\d`, "m"));
  }
  assert.doesNotMatch(notices, /^(playwright-core|fast-check) \d/m);
});

Deno.test("the release's site moves to any host by changing one file", async () => {
  const out = tempDir();
  const archive = await makeSiteArchive(out);
  await writeIndex(out, "");
  assert.match(readFileSync(join(out, "SHA256SUMS"), "utf8"), /-site\.tar\.gz$/m);
  const cwd = tempDir();
  await output(["tar", "--strip-components=1", "-xf", archive], { cwd });
  assert.equal(
    await output(["grep", "-rlF", UNPLACED, "."], { cwd }),
    "./oauth-client-metadata.json",
  );
  assert.match(
    readFileSync(join(cwd, "THIRD-PARTY-NOTICES"), "utf8"),
    /^@sqlite.org\/sqlite-wasm /m,
  );
  assert.ok(existsSync(join(cwd, "index.html")));
});

Deno.test("the workflows pass actionlint, and the scripts shellcheck", async () => {
  const shellcheck = await program("shellcheck", { apt: ["shellcheck"] });
  const scripts = "install.sh service/radial-service service/*.sh deb/post* deb/pre*";
  await output(["sh", "-c", `"$0" ${scripts}`, shellcheck], { cwd: join(ROOT, "packaging") });
  await output([await program("actionlint")], { cwd: ROOT });
});
