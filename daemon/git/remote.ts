import { Buffer } from "node:buffer";
import { lookup } from "node:dns/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import ipaddr from "ipaddr.js";
import { codeOf, RadialError, UnavailableError } from "../../core/errors.ts";
import { type Environment, type GitResult, reasonIn, runGit, tryGit } from "../../core/git/run.ts";
import { type GitUrl, httpsUrlOf, parseGitUrl } from "../../core/git/url.ts";
import { addressesOf } from "../../core/network/names.ts";
import { proxyFor } from "../../core/network/proxy.ts";
import { scratchDirectory } from "../remove-tree.ts";
import { gitTrust } from "./trust.ts";
import { isolated, restrained, withConfig } from "./environment.ts";

export const PROBE_TIMEOUT_MS = 30_000;
/** Older versions ignore `http.curloptResolve`, and would look the host up a second time. */
const PINNING_SINCE = "2.37";
const PUBLIC_FORGES = ["github.com", "gitlab.com", "codeberg.org", "bitbucket.org", "tangled.org"];
const MAX_REDIRECTS = 3;
const ADVERTISEMENT = "/info/refs?service=git-upload-pack";
const REDIRECTED = /error: 30[12378]/;
const BLOCKING_REF = "refs/heads/radial";
const TRUST_VARIABLES = ["GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"];
/** These would point git at whatever repository the daemon was started from. */
const LOCATION_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|\w*OBJECT_DIRECTOR\w+|TRACE\w*)$/;
/** How git's TLS libraries say that the connection was cut. A bad certificate is not among them. */
const CUT_TLS =
  /non-properly terminated|Error in the (pull|push) function|SSL_ERROR_SYSCALL|unexpected eof while reading/i;
const TRANSIENT =
  /could not resolve|failed to connect|couldn't connect|connection (refused|reset|closed)|timed out|too slow|unreachable|empty reply|early EOF|unexpected disconnect|error: (429|5\d\d)/i;

/** An address, and the environment in which git may use it. */
export interface Remote {
  url: string;
  env: Environment;
}

/** A host's addresses. */
export type Resolver = (hostname: string) => Promise<string[]>;

/** The repository as the operator's own git reaches it, with their keys and credential helpers. */
export function operatorRemote(repository: GitUrl, env: Environment): Remote {
  const kept = Object.entries(env).filter(([name]) => !LOCATION_VARIABLE.test(name));
  return {
    url: repository.url,
    env: restrained({
      ...Object.fromEntries(kept),
      ...gitTrust(env),
      GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file",
      // Nobody is there to answer a prompt.
      GCM_INTERACTIVE: "never",
      SSH_ASKPASS: "false",
      SSH_ASKPASS_REQUIRE: "force",
    }),
  };
}

/** The token goes to this http URL alone, and in no argument. */
export function withToken({ url, env }: Remote, user: string, token: string): Remote {
  const basic = Buffer.from(`${user}:${token}`).toString("base64");
  const config = {
    [`http.${url}.extraHeader`]: `Authorization: Basic ${basic}`,
    // Git would send the header on to wherever it was redirected.
    "http.followRedirects": "false",
  };
  return { url, env: withConfig(env, config) };
}

/**
 * The repository as a stranger reaches it: https, no credential, no redirect, and only at the public
 * addresses that were checked here. A company's proxy looks the name up again, and TLS covers that.
 */
export async function anonymousRemote(
  repository: GitUrl,
  env: Environment,
  locate?: Resolver,
): Promise<Remote> {
  const https = httpsUrlOf(repository);
  if (https === undefined) throw new RadialError("it is a path on this machine");
  const url = URL.parse(https);
  if (url === null) throw new RadialError("its host is not a valid name or address");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const literal = ipaddr.isValid(host);
  const proxy = locate ? undefined : proxyFor(url, env);
  const addresses = proxy ? await vouchFor(host) : await (locate ?? publicAddresses)(host);
  await checkPinning();
  const listed = addresses.map((address) => address.includes(":") ? `[${address}]` : address);
  const trust = Object.fromEntries(TRUST_VARIABLES.filter((n) => env[n]).map((n) => [n, env[n]]));
  return {
    url: url.href,
    // Without a HOME of its own, curl would find the operator's .netrc.
    env: withConfig({
      ...isolated(),
      ...trust,
      ...gitTrust(env),
      GIT_ALLOW_PROTOCOL: "https",
      HOME: "/dev/null",
    }, {
      "http.followRedirects": "false",
      ...proxy && { "http.proxy": proxy.href },
      ...literal || proxy
        ? {}
        : { "http.curloptResolve": `${host}:${url.port || 443}:${listed.join()}` },
    }),
  };
}

/**
 * Where a stranger can fetch the repository. Git would follow a redirect to any address, so each is
 * followed here instead, and its target checked like the first.
 */
export async function findAnonymously(
  repository: GitUrl,
  { env, locate }: { env: Environment; locate?: Resolver },
  signal: AbortSignal,
): Promise<GitUrl> {
  for (let redirects = 0;; redirects++) {
    const remote = await anonymousRemote(repository, env, locate);
    const { code, stderr } = await listHeads(remote, signal);
    if (code === 0) return repository;
    const failure = readFailure(remote.url, stderr);
    if (!REDIRECTED.test(stderr) || redirects === MAX_REDIRECTS) throw failure;
    // Git names the target only in its trace.
    const tracing = { ...remote.env, GIT_TRACE_CURL: "1", GIT_TRACE_CURL_NO_DATA: "1" };
    const trace = (await listHeads({ ...remote, env: tracing }, signal)).stderr;
    const location = /<= Recv header: location: *(\S+)/i.exec(trace)?.[1] ?? "";
    const target = URL.parse(location, `${remote.url}/info/refs`)?.href ?? "";
    // A private repository may send strangers to a sign-in page.
    if (!target.startsWith("https://") || !target.endsWith(ADVERTISEMENT)) throw failure;
    repository = parseGitUrl(target.slice(0, -ADVERTISEMENT.length));
  }
}

/** A name that only the proxy can look up may be the company's own server, open to its staff. */
async function vouchFor(host: string): Promise<string[]> {
  if (PUBLIC_FORGES.includes(host)) return [];
  return await publicAddresses(host, (name) => addressesOf(name, { proxied: true }));
}

/** Throws unless every address is public, since git may pick any of them. */
export async function publicAddresses(
  host: string,
  resolve: Resolver = resolveHost,
): Promise<string[]> {
  const addresses = ipaddr.isValid(host) ? [host] : await resolve(host);
  if (addresses.length > 0 && addresses.every(isPublicAddress)) return addresses;
  throw new RadialError(`${host} is not at a public address`);
}

function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  if (parsed.range() !== "unicast") return false;
  if (parsed.kind() === "ipv6") return parsed.match(ipaddr.parseCIDR("2000::/3"));
  // Azure serves its platform endpoint from otherwise public space.
  return parsed.toString() !== "168.63.129.16";
}

/** Throws unless the remote answers as a git repository. Says what would block a reserved branch. */
export async function probe(remote: Remote, signal: AbortSignal): Promise<string | undefined> {
  const { url } = remote;
  const result = await listHeads(remote, signal);
  if (result.code !== 0) throw readFailure(url, result.stderr);
  if (!result.stdout.includes(`\t${BLOCKING_REF}\n`)) return undefined;
  return `${url} has a branch named radial, and git cannot hold radial/impl-* beside it; ` +
    "rename that branch";
}

/**
 * Opens a push and sends nothing. Returns git's complaint if the remote will take none: no API
 * says what a token may do, only what its owner may.
 */
export async function probePush(
  { url, env }: Remote,
  signal: AbortSignal,
): Promise<string | undefined> {
  await using empty = await scratchDirectory(join(tmpdir(), "radial-push-"));
  await runGit(["init", "--bare", "--template=", empty.path], { env: isolated(), signal });
  const args = ["push", "--dry-run", "--no-signed", "--", url, "refs/heads/*:refs/heads/*"];
  const { code, stderr } = await ask(args, { url, env: { ...env, GIT_DIR: empty.path } }, signal);
  // Git says these only once the remote has let it in.
  if (code === 0 || /No refs in common|hash algorithm/.test(stderr)) return undefined;
  const failure = readFailure(url, stderr);
  if (failure instanceof UnavailableError) throw failure;
  return reasonIn(stderr);
}

function listHeads(remote: Remote, signal: AbortSignal): Promise<GitResult> {
  return ask(["ls-remote", "--heads", "--", remote.url, BLOCKING_REF], remote, signal);
}

function ask(args: string[], { url, env }: Remote, signal: AbortSignal): Promise<GitResult> {
  const timeout = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  return tryGit(args, { cwd: "/", env, signal: AbortSignal.any([signal, timeout]) }).catch((e) => {
    if (!timeout.aborted) throw e;
    throw new UnavailableError(`${url} gave no answer in ${PROBE_TIMEOUT_MS / 1000} s`);
  });
}

export function readFailure(url: string, stderr: string): RadialError {
  const message = `could not read ${url} (${reasonIn(stderr)})`;
  if (TRANSIENT.test(stderr) || CUT_TLS.test(stderr)) {
    return new UnavailableError(`${message}; check the network`);
  }
  const moved = REDIRECTED.test(stderr);
  const remedy = moved ? "it has moved, so use its new URL" : "check the URL and your access to it";
  return new RadialError(`${message}; ${remedy}`);
}

async function resolveHost(hostname: string): Promise<string[]> {
  try {
    return (await lookup(hostname, { all: true })).map(({ address }) => address);
  } catch (error) {
    if (codeOf(error) === "ENOTFOUND") return [];
    throw new UnavailableError(`could not look up ${hostname}; check the network`, {
      cause: error,
    });
  }
}

let version: string | undefined;

async function checkPinning(): Promise<void> {
  version ??= /\d+\.\d+/.exec(await runGit(["version"], { env: isolated() }))?.[0] ?? "0";
  if (version.localeCompare(PINNING_SINCE, "en", { numeric: true }) >= 0) return;
  throw new RadialError(`an anonymous fetch needs git ${PINNING_SINCE}, and this is ${version}`);
}
