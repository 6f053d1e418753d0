import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import process from "node:process";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import * as fc from "fast-check";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import { checkBranchName } from "../../core/git/branch.ts";
import { tryGit } from "../../core/git/run.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { checkUpdates, type PushRules } from "../../daemon/broker/git/policy.ts";
import { FLUSH, packet, readPush } from "../../daemon/broker/git/protocol.ts";
import { operatorRemote, probe } from "../../daemon/git/remote.ts";

const RUNS = { seed: 2, numRuns: 2000 };
const joined = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 7 }).map((all) => all.join(""));

async function unlessRefused<T>(check: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof RadialError)) throw error;
    assert.doesNotMatch(error.message, /\p{Cc}/u);
  }
}

Deno.test("the usual spellings of a repository are one repository", () => {
  const spellings = [
    "https://github.com/acme/app",
    " https://GitHub.com:443/Acme/App.git/ \r\n",
    "git@github.com:acme/app.git",
    "ssh://git@github.com:22/acme/app/",
    "git+ssh://git@github.com./acme//app.GIT",
  ];
  for (const url of spellings) assert.equal(parseGitUrl(url).identity, "github.com/acme/app");
  for (const url of ["/srv/app", "file:///srv/app/.git", "/srv/x/../app/", "../app"]) {
    assert.equal(parseGitUrl(url, "/srv/x").identity, "/srv/app");
  }
});

Deno.test("a URL's password is refused and never shown", () => {
  assert.throws(
    () => parseGitUrl("https://me:hunter2@host/a"),
    ({ message }: Error) => /holds credentials/.test(message) && !message.includes("hunter2"),
  );
});

Deno.test("an accepted URL is no option or helper, and means the same when read again", async () => {
  const text = fc.tuple(
    fc.constantFrom("", "https://", "ssh://", "git@", "file://", "ext::", "-", "/", "host:"),
    joined(
      "host",
      "/",
      "/",
      ":",
      "::",
      "-o",
      "@",
      "a",
      ".git",
      "..",
      "%2d",
      "%0a",
      " ",
      "\n",
      "22",
    ),
  ).map((parts) => parts.join(""));
  const property = fc.asyncProperty(text, async (text) => {
    const parsed = await unlessRefused(() => parseGitUrl(text));
    if (parsed === undefined) return;
    assert.doesNotMatch(parsed.url, /^-|^[^/]*::|\p{Cc}/u);
    assert.doesNotMatch(parsed.host, /^-/);
    assert.equal(parseGitUrl(parsed.url).identity, parsed.identity);
  });
  await fc.assert(property, { ...RUNS, numRuns: 20_000 });
});

Deno.test("branch names are judged as git judges them", async () => {
  const name = joined("a", "a", "é", "/", ".", ".lock", "-", "@", "{", "~", "'", "HEAD", "*");
  const property = fc.asyncProperty(name.filter((name) => name !== "@"), async (name) => {
    const { code } = await tryGit(["check-ref-format", "--branch", name], { cwd: "/" });
    assert.equal(await unlessRefused(() => checkBranchName(name)) !== undefined, code === 0);
  });
  await fc.assert(property, { ...RUNS, numRuns: 120 });
});

Deno.test("a push is read alike however it is split, and damage never widens it", async () => {
  const rules = { branch: "radial/impl-1", base: "main", holds: () => true } as PushRules;
  const own = "refs/heads/radial/impl-1";
  const id = fc.constantFrom("0".repeat(40), "a".repeat(40), "b".repeat(64));
  const ref = fc.constantFrom(own, own, `${own}/x`, "refs/heads/main", "refs/tags/v1");
  const updates = fc.array(fc.record({ from: id, to: id, ref }), { maxLength: 2 });
  const damage = fc.array(fc.tuple(fc.nat(200), fc.nat(255)), { maxLength: 2 });
  const size = fc.integer({ min: 1, max: 300 });
  const property = fc.asyncProperty(updates, damage, size, async (updates, damage, size) => {
    const lines = updates.map(({ from, to, ref }, n) =>
      `${from} ${to} ${ref}${n ? "" : "\0 caps"}`
    );
    const head = [`shallow ${"c".repeat(40)}`, ...lines].map(packet).join("");
    const bytes = Buffer.from(`${head}${FLUSH}PACK`);
    for (const [at, byte] of damage) bytes[at % bytes.length] = byte;
    const chunks: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
    const push = await unlessRefused(() => readPush(Readable.from(chunks)));
    if (damage.length === 0) {
      assert.deepEqual(push!.updates, updates.map((update) => ({ ...update })));
      assert.equal(String(await buffer(push!.pack)), "PACK");
    }
    const update = push && await unlessRefused(() => checkUpdates(push.updates, rules));
    if (update === undefined) return;
    assert.deepEqual([push!.updates.length, update.ref], [1, own]);
    assert.match(update.to, /^(?!0+$)[0-9a-f]+$/);
  });
  await fc.assert(property, RUNS);
});

Deno.test("a connection that is cut during the TLS handshake is an outage", async () => {
  const server = createServer((socket) => socket.once("data", () => socket.end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = parseGitUrl(`https://127.0.0.1:${(server.address() as AddressInfo).port}/acme/app`);
  const remote = operatorRemote(url, { PATH: process.env.PATH });
  try {
    await assert.rejects(probe(remote, new AbortController().signal), UnavailableError);
  } finally {
    await once(server.close(), "close");
  }
});
