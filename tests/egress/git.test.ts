import assert from "node:assert/strict";
import process from "node:process";
import { parseGitUrl } from "../../core/git/url.ts";
import { proveRepository } from "../../daemon/doctor/repository.ts";
import { anonymousRemote, probe } from "../../daemon/git/remote.ts";
import { startCompany } from "../../rig/company.ts";
import { git, serveGit, startGitServer } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";

const signal = new AbortController().signal;
const settings = { forges: {} };
process.env.RADIAL_DATA_DIR = tempDir();

Deno.test("git behind a company's proxy and authority", async (t) => {
  using company = await startCompany();
  await using server = await startGitServer();
  const { path } = await server.createRepository({ a: "a" });
  const name = path.slice(server.root.length);
  for (const host of ["git.corp.test", "github.com"]) {
    await company.serve(host, (call, response) => serveGit(server.root, call, response));
  }
  const untrusting = { PATH: process.env.PATH, HOME: tempDir(), https_proxy: company.proxy };
  const env = { ...untrusting, NODE_EXTRA_CA_CERTS: company.authority };
  const url = `https://git.corp.test${name}`;

  await t.step("the operator's git fetches and may push, and the trial leaves no ref", async () => {
    const prove = (env) => proveRepository(url, { settings, env, pushes: true }, signal);
    await assert.rejects(prove(untrusting), /certificate/i);
    assert.match(await prove(env), /takes pushes/);
    assert.equal(await git(path, "for-each-ref", "refs/heads/radial"), "");
  });

  await t.step("a public forge is read anonymously, through the proxy", async () => {
    await probe(await anonymousRemote(parseGitUrl(`https://github.com${name}`), env), signal);
    assert.equal(company.asked.at(-1), "github.com:443");
  });
});

Deno.test("doctor fails a repository that can only be read, if turns would push to it", async () => {
  const auth = { username: "a", password: "made-up" };
  await using server = await startGitServer({ auth, anonymousRead: true });
  const { url } = await server.createRepository({ a: "a" });
  const env = { PATH: process.env.PATH, HOME: tempDir() };
  const prove = (pushes) => proveRepository(url, { settings, env, pushes }, signal);
  assert.match(await prove(false), /was fetched$/);
  await assert.rejects(prove(true), /git may not push to http/);
});
