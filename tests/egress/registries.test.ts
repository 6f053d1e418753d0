import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { startCompany } from "../../rig/company.ts";
import { startNpmRegistry } from "../../rig/registry.ts";
import { CHECK, never, sh, testRunner } from "../../rig/runner.ts";
import { rig } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";

const project = "at://did:plc:team/project/own";
const NPM = "--no-audit --no-update-notifier --fetch-retries=0";

Deno.test("private registries", async (t) => {
  await using registry = await startNpmRegistry();
  using company = await startCompany();
  await registry.publish("@acme/secret", 'module.exports = "private code"');
  const seen = [];
  // Verdaccio again, behind the company's TLS and proxy.
  await company.serve("npm.corp.test", (call, response) => {
    const { method, url, headers } = call;
    seen.push(`${method} ${url}`);
    if (url === "/echo") return response.end(`you sent ${headers.authorization}`);
    const options = { method, headers: { ...headers, "x-forwarded-proto": "https" } };
    call.pipe(
      request(
        new URL(url, registry.url),
        options,
        (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      ),
    );
  });

  const open = (registries, run = {}) =>
    testRunner({ registries: registries.map((it) => ({ project, ...it })), ...run }, tempDir(), {
      env: {
        DOCKER_HOST: rig().dockerHost,
        HTTPS_PROXY: company.proxy,
        NODE_EXTRA_CA_CERTS: company.authority,
        NPM_TOKEN: registry.token,
      },
    });
  const sandboxOf = async (runner, owner = project) => {
    const sandbox = await runner.acquire(CHECK, never);
    sandbox.proxy.purpose = { project: owner };
    return sandbox;
  };
  const install = `cd /tmp; npm install ${NPM} @acme/secret >&2 && rm -r node_modules ~/.npm &&
    npm ci ${NPM} >&2 && node -p 'require("@acme/secret")' && grep -o '"resolved.*tgz' package-lock.json`;
  const installed = (url) => `private code\n"resolved": "${url}@acme/secret/-/secret-1.0.0.tgz\n`;

  const url = "https://npm.corp.test/";
  await using runner = await open([{ url, tokenEnv: "NPM_TOKEN", kind: "npm" }]);
  const sandbox = await sandboxOf(runner);

  await t.step("npm ci works over TLS, and the lockfile names the real registry", async () => {
    await sh(sandbox, `echo '//npm.corp.test/:_authToken=\${NPM_TOKEN}' >/tmp/.npmrc`);
    const { stdout, stderr } = await sh(sandbox, install);
    assert.equal(stdout, installed(url), stderr);
  });

  await t.step("the token is nowhere in the sandbox, even if the registry echoes it", async () => {
    const search = `curl -si ${url}echo; env; cat /proc/[0-9]*/environ; ` +
      "find ~ /tmp /run -type f -exec cat {} +";
    const { stdout } = await sh(sandbox, search);
    assert.ok(seen.includes("GET /echo") && stdout.includes("NPM_TOKEN=added-by-radiald"));
    assert.ok(!stdout.includes(registry.token));
  });

  await t.step("Maven and Gradle are given a store with the company's authority", async () => {
    const script = 'for options in "$MAVEN_OPTS" "$GRADLE_OPTS"; do ' +
      "base64 -w0 $(echo $options | grep -oP 'trustStore=\\K\\S+'); echo; done";
    const [maven, gradle] = (await sh(sandbox, script)).stdout.split("\n");
    const store = Buffer.from(maven, "base64");
    assert.equal(store.toString("hex", 0, 8), "feedfeed00000002");
    assert.ok(store.includes(new X509Certificate(readFileSync(company.authority)).raw));
    assert.equal(gradle, maven);
  });

  await t.step("nothing can be published, and another project cannot read", async () => {
    seen.length = 0;
    const publish =
      `cd /tmp/node_modules/@acme/secret; cp /tmp/.npmrc .; npm version 2.0.0; npm publish ${NPM}`;
    assert.match((await sh(sandbox, publish)).stderr, /403 .*only reads/);
    assert.deepEqual(seen.filter((line) => !line.startsWith("GET ")), []);
    const stranger = await sandboxOf(runner, "at://did:plc:team/project/other");
    const { stdout } = await sh(stranger, `curl -si ${url}@acme/secret; echo "[$NPM_TOKEN]"`);
    assert.match(stdout, /403 Radial refused npm\.corp\.test[^]*\[\]/);
  });

  await t.step("a scope's registry on the operator's loopback works", async () => {
    await using local = await open([{ url: registry.url, tokenEnv: "NPM_TOKEN", scope: "@acme" }]);
    const { stdout, stderr } = await sh(await sandboxOf(local), "", {
      argv: ["bash", "-c", install],
    });
    assert.equal(stdout, installed(registry.url), stderr);
  });

  await t.step("pip installs from an index that wants a password, over the stream", async () => {
    const wheel = "secret-1.0-py3-none-any.whl";
    const { stdout: made } = await sh(
      sandbox,
      `mkdir -p /tmp/w/secret-1.0.dist-info; cd /tmp/w
      echo 'print("private code")' >secret.py; cd secret-1.0.dist-info; : >RECORD
      printf 'Metadata-Version: 2.1\\nName: secret\\nVersion: 1.0\\n' >METADATA
      printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >WHEEL
      cd ..; python3 -m zipfile -c ../w.zip *; base64 -w0 ../w.zip`,
    );
    await company.serve("pypi.corp.test", ({ url, headers }, response) => {
      if (headers.authorization !== `Basic ${btoa(`__token__:${registry.token}`)}`) {
        return response.writeHead(401, { "www-authenticate": "Basic" }).end();
      }
      if (url === `/team/files/${wheel}`) return response.end(Uint8Array.fromBase64(made));
      response.writeHead(200, { "content-type": "text/html" })
        .end(`<!DOCTYPE html><a href="../../files/${wheel}">${wheel}</a>`);
    });
    const index = {
      url: "https://pypi.corp.test/team/simple/",
      tokenEnv: "NPM_TOKEN",
      kind: "pip",
    };
    await using python = await open([index], { turnTransport: "stream" });
    const script = "export PYTHONPATH=$(ls /usr/share/python-wheels/pip-*.whl):/tmp/site; " +
      "python3 -m pip install --no-input --retries 0 --target /tmp/site secret >&2; python3 -m secret";
    const { stdout, stderr } = await sh(await sandboxOf(python), script);
    assert.equal(stdout, "private code\n", stderr);
  });
});
