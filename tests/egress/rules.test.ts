import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import * as fc from "fast-check";
import { z } from "zod";
import { adoptNetworkSettings } from "../../core/network/company.ts";
import { proxyFor } from "../../core/network/proxy.ts";
import { Egress } from "../../daemon/egress/egress.ts";
import { authorityOf, lists, parseDestination, parseEntry } from "../../daemon/egress/hosts.ts";
import { openRegistry, registryFor } from "../../daemon/egress/registries.ts";
import { Router } from "../../daemon/egress/route.ts";
import { SandboxProxy } from "../../daemon/egress/sandbox-proxy.ts";
import { egressSettings } from "../../daemon/egress/settings.ts";

// Nothing here connects anywhere but loopback: a route is only worked out.
const settings = (run = {}) => z.object(egressSettings).parse(run);
const { blockedRanges } = settings();
const PUBLIC = "140.82.112.3";
const COMPANY = { HTTPS_PROXY: "http://proxy.test:3128" };
const routeTo = (addresses, rules, env = {}) =>
  new Router(env, () => addresses ? Promise.resolve(addresses) : Promise.reject(new Error("none")))
    .route({ host: "a.test", port: 443 }, "https:", { blockedRanges, ...rules });

Deno.test("a host is stored in one form, however it is typed", () => {
  const forms = {
    " Example.COM. \r": "example.com",
    "https://example.com/a/b?c": "example.com",
    "example.com:443": "example.com",
    "example.com/": "example.com",
    "http://example.com:8080/": "example.com:8080",
    "*.Example.com": "*.example.com",
    "bücher.example": "xn--bcher-kva.example",
    "0xa.1": "10.0.0.1",
    "[FD00::1]:22": "[fd00::1]:22",
  };
  for (const [typed, stored] of Object.entries(forms)) assert.equal(parseEntry(typed), stored);
  for (const bad of ["", "a b", "a@b", "a.*.b", "*a.b", "a:0", "a:65536", "a..b", "$(id)", "a/b"]) {
    assert.equal(parseEntry(bad), undefined, bad);
  }
});

Deno.test("whatever a sandbox asks for is refused or reads back the same, as plain text", () => {
  const part = fc.oneof(
    fc.string(),
    fc.domain(),
    fc.ipV4Extended(),
    fc.ipV6().map((a) => `[${a}]`),
  );
  fc.assert(
    fc.property(part, fc.nat(70_000), (host, port) => {
      const destination = parseDestination(`${host}:${port}`);
      if (!destination) return;
      assert.match(authorityOf(destination), /^[\w.:[\]-]+$/);
      assert.deepEqual(parseDestination(authorityOf(destination)), destination);
      assert.ok(lists(parseEntry(authorityOf(destination)), destination));
    }),
    { seed: 17, numRuns: 1000 },
  );
});

Deno.test("an entry covers its own host and ports, and no look-alike", () => {
  const covers = (entry, authority) => lists(entry, parseDestination(authority));
  assert.ok(covers("a.test", "A.test.:80") && covers("*.a.test:22", "x.y.a.test:22"));
  for (const other of ["a.test:22", "xa.test:443", "x.a.test:443", "a.test.b.test:443"]) {
    assert.ok(!covers("a.test", other), other);
  }
  for (const other of ["a.test:443", "xa.test:443", "x.a.test:22"]) {
    assert.ok(!covers("*.a.test", other), other);
  }
});

Deno.test("only a listed host may be private, and none may be blocked or on loopback", async () => {
  for (const address of ["10.1.2.3", "fd12::1", "100.64.0.1", "::ffff:192.168.0.1"]) {
    assert.deepEqual(await routeTo([address], { listed: true }), { addresses: [address] });
    await assert.rejects(routeTo([PUBLIC, address], { open: true }), /not at a public address/);
  }
  assert.deepEqual(await routeTo([PUBLIC], { open: true }), { addresses: [PUBLIC] });
  const closed =
    "169.254.1.1 ::ffff:169.254.1.1 64:ff9b::a9fe:101 fe80::1 127.9.9.9 0.0.0.0 :: ::1";
  for (const address of closed.split(" ")) {
    for (const env of [{}, COMPANY]) {
      const route = routeTo([PUBLIC, address], { listed: true, open: true }, env);
      await assert.rejects(route, /blocked range|loopback/, address);
    }
  }
});

Deno.test("a company's proxy gets a listed name, or else the address that was checked", async () => {
  assert.equal((await routeTo(undefined, { listed: true }, COMPANY)).host, "a.test");
  assert.equal((await routeTo([PUBLIC], { open: true }, COMPANY)).host, PUBLIC);
  await assert.rejects(routeTo(undefined, { open: true }, COMPANY), /only the proxy can look up/);
});

Deno.test("an unlisted name is not looked up, and an allowance is its project's alone", async () => {
  const asked = [];
  const run = settings({ allowedHosts: [{ host: "own.test", project: "at://own#cid" }] });
  const proxy = new SandboxProxy(
    new Egress(run, {}, (host) => (asked.push(host), Promise.reject(new Error("none")))),
  );
  await using server = createServer((call, response) => proxy.route(call, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const status = async (path) => {
    const options = { host: "127.0.0.1", port: server.address().port, path, agent: false };
    const [reply] = await once(request(options).end(), "response");
    await text(reply);
    return reply.statusCode;
  };
  proxy.purpose = { project: "at://other" };
  assert.deepEqual([await status("http://secret.a.test/"), await status("http://own.test/")], [
    403,
    403,
  ]);
  assert.deepEqual([await status("ftp://own.test/"), asked], [400, []]);
  proxy.purpose = { project: "at://own" };
  assert.deepEqual([await status("http://own.test/"), asked], [502, ["own.test"]]);
  run.network = "internal";
  assert.deepEqual([new Egress(run, {}).closed, new Egress(run, COMPANY).closed], [true, false]);
  for (let n = 0; n < 30; n++) await status(`http://h${n}.test/`);
  assert.equal(proxy.refused.length, 20);
});

Deno.test("one connection cannot make the daemon open any number of others", async () => {
  let asked = 0;
  const held = Promise.withResolvers();
  const run = settings({ allowedHosts: [{ host: "own.test" }] });
  const proxy = new SandboxProxy(new Egress(run, {}, () => (asked++, held.promise)));
  let seen = 0;
  await using server = createServer((call, response) => {
    proxy.route(call, response);
    if (++seen === 600) held.reject(new Error("none"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const get = "GET http://own.test/ HTTP/1.1\r\nhost: own.test\r\n";
  const client = connect(server.address().port, "127.0.0.1");
  client.write(`${get}\r\n`.repeat(599) + `${get}connection: close\r\n\r\n`);
  const replies = await text(client);
  assert.deepEqual([asked, replies.match(/HTTP\/1.1 503/g)?.length], [512, 88]);
});

Deno.test("NO_PROXY is read as people write it, and passed on in a form that all tools read", () => {
  const env = {
    https_proxy: " p.test:8 ",
    NO_PROXY: "A.test, .b.test *.c.test,10.0.0.0/8,d.test:8443",
  };
  const proxied = (host) => proxyFor(new URL(`https://${host}`), env)?.href;
  for (
    const host of "a.test x.a.test b.test x.c.test 10.2.3.4 d.test:8443 localhost [::1]".split(" ")
  ) {
    assert.equal(proxied(host), undefined, host);
  }
  for (const host of ["xa.test", "11.0.0.1", "d.test"]) {
    assert.equal(proxied(host), "http://p.test:8/");
  }
  adoptNetworkSettings(env);
  assert.equal(env.HTTPS_PROXY, "http://p.test:8");
  assert.match(env.no_proxy, /^a\.test,\.b\.test,\.c\.test,.*,localhost,127\.0\.0\.1/);
  assert.throws(
    () => proxyFor(new URL("https://x.test"), { HTTPS_PROXY: "socks5://p" }),
    /not an http/,
  );
});

Deno.test("a registry's token goes with reads under its path, and with nothing else", () => {
  const open = (url) => openRegistry({ url, tokenEnv: "T" }, { T: " made-up\n" });
  const all = ["https://r.test/api/npm/team", "https://r.test/py/simple/"].map(open);
  const gets = (path, method = "GET") => registryFor(all, method, new URL(path, "https://r.test"));
  assert.equal(gets("/api/npm/team/@acme%2flib").authorization, "Bearer made-up");
  assert.ok(gets("/py/files/a.whl", "HEAD") && gets("/api/npm/team/auth/-/auth-1.0.0.tgz"));
  const others = "/api/npm/teams /api/user //other.test/py/x http://r.test/py/x /py/%2e%2e/admin " +
    "/py/..%2fadmin /py/..;/admin /py/%252e%252e/admin /py/x?_method=PUT /api/npm/team/auth/acme " +
    "/api/npm/team/-/npm/v1/tokens /api/npm/team/-/%75ser/x";
  for (const path of others.split(" ")) assert.equal(gets(path), undefined, path);
  for (const method of ["PUT", "POST", "DELETE"]) assert.equal(gets("/py/x", method), undefined);
  assert.throws(
    () => openRegistry({ url: "https://r.test", tokenEnv: "T" }, {}),
    /T, which is not set/,
  );
});
