import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import process from "node:process";
import { parseGitUrl } from "../../core/git/url.ts";
import { allowRepository, ConsentError } from "../../daemon/forge/allow.ts";
import { ensureForgeLogin } from "../../daemon/forge/allow.ts";
import { operatorRemote, publicAddresses } from "../../daemon/git/remote.ts";
import { GitStore } from "../../daemon/git/store.ts";
import { output } from "../../rig/child.ts";
import { createRepository, git, serveGit, startGitServer } from "../../rig/git.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { program } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";
import { allowed, operator, signal, SPACE, startTurn } from "./setup.ts";

const PUBLIC_SPACE = { ...SPACE, private: false };

Deno.test("an unlisted path or private host is refused before git sees it", async () => {
  await using server = await startGitServer();
  const remote = await server.createRepository({ a: "a" });
  const { port } = new URL(server.url);
  await using op = operator([], { repos: [{ ...allowed(remote.path), space: "at://another" }] });
  const hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"];
  for (const url of [remote.path, remote.url, ...hosts.map((h) => `https://${h}:${port}/r.git`)]) {
    await assert.rejects(op.open(url), /not in run\.repos .* run `radiald allow \S+ --space at:/);
  }
  await assert.rejects(op.open("ext::sh -c id"), /remote helper/);
  await assert.rejects(op.open("/tmp/$(id)"), /radiald allow '\/tmp\/\$\(id\)'/);
  assert.deepEqual([...server.requests], []);

  op.settings.repos = [allowed(remote.url)];
  assert.equal((await op.open(remote.url.toUpperCase())).pushRefusal, undefined);
  assert.ok(server.requests.every(({ url }) => url.startsWith(new URL(remote.url).pathname)));
});

// These addresses are only classified. Nothing connects to them.
Deno.test("a host is public only if every address of it is", async () => {
  const locate = (...addresses: string[]) =>
    publicAddresses("forge.test", () => Promise.resolve(addresses));
  const open = ["140.82.112.3", "2606:50c0:8000::153"];
  assert.deepEqual(await locate(...open), open);
  const closed = "0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.16.0.1 192.168.0.1 224.0.0.1 ::1 " +
    "fd00::1 fe80::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
  for (const address of closed.split(" ")) {
    await assert.rejects(locate(open[0], address), /not at a public address/, address);
  }
  await assert.rejects(locate(), /not at a public address/);
});

Deno.test("an unlisted repository is fetched as a stranger would, and only read", async () => {
  const keys = tempDir();
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(keys, name));
  await output([
    ...["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=forge.test"],
    ...[
      "-addext",
      "subjectAltName=DNS:forge.test,DNS:knot.test,DNS:inside.test",
      "-keyout",
      key,
      "-out",
      cert,
    ],
  ]);
  const root = tempDir();
  await createRepository({ "a.txt": "open" }, { name: "open" }, root);
  await using elsewhere = await startGitServer();
  const credentials: unknown[] = [];
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (req, res) => {
    if (req.headers.authorization) credentials.push(req.headers.authorization);
    if (req.url!.startsWith("/open")) return serveGit(root, req, res);
    const [, name, rest] = /^\/(\w+)(?:\.git)?(.*)$/.exec(req.url!)!;
    const [status, location] = {
      moved: [302, elsewhere.url + req.url],
      knot: [307, `${url.replace("forge", "knot")}/bare${rest}`],
      bare: [301, `/open.git${rest}`],
      inward: [307, `${url.replace("forge", "inside")}/open.git${rest}`],
      loop: [302, req.url],
      login: [302, "/open.git/sign_in"],
    }[name] ?? [];
    if (status) res.writeHead(status, { location }).end();
    else res.writeHead(401, { "www-authenticate": "Basic" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  using _ = { [Symbol.dispose]: () => server.close().closeAllConnections() };
  const url = `https://forge.test:${(server.address() as AddressInfo).port}`;
  const HOME = tempDir({
    ".netrc": "default login operator password made-up",
    ".gitconfig": '[credential]\nhelper = "!echo username=a; echo password=b; :"\n',
  });
  // No DNS knows forge.test, so git can reach it only at the address that was checked.
  const env = { HOME, GIT_SSL_CAINFO: cert, https_proxy: elsewhere.url };
  const locate = (host: string) =>
    host === "inside.test" ? publicAddresses("127.0.0.1") : Promise.resolve(["127.0.0.1"]);
  await using op = operator([], { env, locate });

  const repository = await op.open(`${url}/open.git`);
  assert.match(repository.pushRefusal!, /nothing can be pushed.*radiald allow/);
  await using review = await startTurn(repository, { kind: "review" });
  assert.equal(await review.ok("git fetch -q; cat a.txt"), "open");
  await assert.rejects(startTurn(repository), /nothing can be pushed/);
  await assert.rejects(op.open(`${url}/private.git`), /cannot be fetched anonymously/);
  await assert.rejects(op.open(`${url}/moved.git`), /cannot be fetched anonymously .*302/);

  // Tangled sends git on to a knot, and GitLab to the same path with `.git`.
  await using sentOn = await startTurn(await op.open(`${url}/knot`), { kind: "review" });
  assert.equal(await sentOn.ok("git fetch -q; cat a.txt"), "open");
  await assert.rejects(op.open(`${url}/inward`), /not at a public address/);
  for (const name of ["loop", "login"]) await assert.rejects(op.open(`${url}/${name}`), /302/);
  assert.deepEqual([credentials, elsewhere.requests], [[], []]);
});

Deno.test("a bounded mirror refuses a large history, and a small one that unpacks large", async () => {
  const store = new GitStore({ dataDir: tempDir(), owner: undefined, log: () => {} });
  const noise = crypto.getRandomValues(new Uint8Array(60_000));
  for (const big of [noise, "0".repeat(60_000)]) {
    const { path } = await createRepository({ big });
    const remote = operatorRemote(parseGitUrl(path), { PATH: process.env.PATH });
    const mirror = await store.mirror(path, () => Promise.resolve(remote), 50_000);
    await assert.rejects(store.checkouts.take(mirror, {}, signal), /most that is fetched anonym/);
  }
  await store.close();
});

Deno.test("a non-public repository in a public space takes consent", async () => {
  const { path } = await createRepository({ a: "a" });
  await using op = operator([path]);
  await assert.rejects(op.open(path, undefined, PUBLIC_SPACE), /is not public.*--publish/);
  const request = { space: PUBLIC_SPACE, url: ".", cwd: path };
  await assert.rejects(allowRepository(request, op, signal), ConsentError);
  await assert.rejects(
    allowRepository({ ...request, url: "./absent" }, op, signal),
    /Could not read/,
  );

  const entry = await allowRepository({ ...request, publish: true }, op, signal);
  op.settings.repos = [entry];
  const firstCommit = await git(path, "rev-parse", "HEAD");
  assert.deepEqual(op.settings.repos, [
    allowed(path, { publish: true, publishCode: true, firstCommit }),
  ]);
  await op.open(path, undefined, PUBLIC_SPACE);
});

Deno.test("a GitHub token comes from the environment, then from gh", async () => {
  const PATH = `${dirname(await program("gh"))}:${process.env.PATH}`;
  const login = (env: object, url = "git@github.com:acme/app.git") => {
    const settings = { forges: { "ghe.test": { kind: "github" as const } } };
    const operator = { settings, env: { PATH, HOME: tempDir(), ...env }, interactive: false };
    return ensureForgeLogin(url, operator, signal);
  };
  const HOME = tempDir({
    ".config/gh/config.yml": 'version: "1"\n',
    ".config/gh/hosts.yml": "github.com:\n  user: operator\n  oauth_token: made-up\n",
  });
  assert.match((await login({ HOME }))!, /from gh auth/);
  assert.match((await login({ HOME, GITHUB_TOKEN: "made-up\n" }))!, /from GITHUB_TOKEN/);
  assert.match((await login({ GH_TOKEN: "a", GITHUB_TOKEN: "b" }))!, /from GH_TOKEN/);
  await assert.rejects(login({}), /gh auth login --hostname github.com` or set GH_TOKEN/);
  await assert.rejects(login({ GH_TOKEN: "a" }, "https://ghe.test/a/b"), /GH_ENTERPRISE_TOKEN/);
  assert.equal(await login({}, "/srv/plain.git"), undefined);

  // The real login needs github.com and a browser.
  const bin = tempDir({
    gh:
      '#!/bin/sh\nif [ "$2" = login ]; then echo "$*" > ~/asked; else [ -e ~/asked ] && echo t; fi',
  });
  chmodSync(join(bin, "gh"), 0o755);
  const person = { settings: { forges: {} }, env: { PATH: bin, HOME: bin }, interactive: true };
  assert.match((await ensureForgeLogin("git@github.com:a/b", person, signal))!, /from gh auth/);
  assert.equal(
    readFileSync(join(bin, "asked"), "utf8"),
    "auth login --hostname github.com --git-protocol https --web\n",
  );
});

Deno.test("without a token that can push, GitHub takes no implementation", async () => {
  await using github = await startGitHub();
  const repo = await github.createRepository("acme/open", { a: "a" }, { isPrivate: false });
  await using stranger = operator([repo.url], { forges: github.forges });
  assert.match((await stranger.open()).pushRefusal!, /needs a token; run `gh auth login/);
  repo.canPush = false;
  await using reader = operator([repo.url], { forges: github.forges, env: github.env });
  assert.match((await reader.open()).pushRefusal!, /cannot push/);
});
