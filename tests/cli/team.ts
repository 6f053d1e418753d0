import assert from "node:assert/strict";
import { type Account, createAccount } from "../../rig/accounts.ts";
import { type Result, run } from "../../rig/child.ts";
import { Machine, programCommand, type RunOptions } from "../../rig/machine.ts";

export const NS = "com.disnetdev.radial.";
export const PINNED = /^at:\/\/did:[^/]+\/[\w.]+\/[^#\s]+#baf[a-z2-7]+$/;

export const uriOf = (ref: string) => ref.split("#")[0];
export const pinOf = (ref: string) => ({ uri: uriOf(ref), cid: ref.split("#")[1] });
export const rows = (text: string) =>
  text === "" ? [] : text.split("\n").map((row) => row.split("\t"));

/** Splits the literal parts of a template at spaces, and keeps each value as one word. */
export function words(parts: TemplateStringsArray, ...values: string[]): string[] {
  return parts.flatMap((
    part,
    i,
  ) => [...part.split(/\s+/).filter(Boolean), ...values.slice(i, i + 1)]);
}

type Line = Parameters<typeof words>;

/** Someone with an account and a machine, whose commands are written as templates. */
export class Person {
  constructor(readonly account: Account, readonly machine: Machine = new Machine()) {}

  static async loggedIn(host: Parameters<typeof createAccount>[0], name: string) {
    const person = new Person(await createAccount(host, name));
    await person.machine.login(person.account);
    return person;
  }

  get did() {
    return this.account.did;
  }

  get handle() {
    return this.account.handle;
  }

  ok = (...line: Line) => this.machine.ok(words(...line));
  run = (...line: Line) => this.machine.radial(words(...line));
  // deno-lint-ignore no-explicit-any
  json = (...line: Line) => this.machine.json<any>(words(...line));

  /** Runs a command that must be refused in one line, with the repo left as it was. */
  async refused(pattern: RegExp, args: string[], options: RunOptions & { code?: number } = {}) {
    const before = await this.revision();
    assertRefusal(await this.machine.radial(args, options), pattern, options.code);
    assert.equal(await this.revision(), before, `${args.join(" ")} wrote something`);
  }

  /** What a person sees, with a terminal for stdin, stdout and stderr. */
  async onTerminal(args: string[], env: RunOptions["env"] = {}) {
    const { code, stdout } = await run(inTerminal(args), { env: await this.machine.env(env) });
    assert.equal(code, 0, stdout);
    return stdout.replaceAll("\r\n", "\n");
  }

  /** The value of one of this person's records, straight from their PDS. */
  async record(ref: string) {
    const [repo, collection, rkey] = uriOf(ref).slice("at://".length).split("/");
    return (await this.call(`repo.getRecord?${new URLSearchParams({ repo, collection, rkey })}`))
      .value;
  }

  /** Writes as another client would, with no validation. */
  async put(collection: string, value: object, rkey?: string) {
    const record = { $type: collection, createdAt: new Date().toISOString(), ...value };
    const method = rkey ? "repo.putRecord" : "repo.createRecord";
    const { uri, cid } = await this.call(method, { repo: this.did, collection, rkey, record });
    return `${uri}#${cid}`;
  }

  async revision() {
    return (await this.call(`sync.getLatestCommit?did=${this.did}`)).rev;
  }

  private async call(method: string, body?: object) {
    const response = await fetch(
      `${this.account.pds}/xrpc/com.atproto.${method}`,
      body && {
        method: "POST",
        headers: {
          "content-type": "application/json",
          authorization: `Bearer ${this.account.accessJwt}`,
        },
        body: JSON.stringify(body),
      },
    );
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  }
}

export function inTerminal(args: string[], program: "radial" | "radiald" = "radial"): string[] {
  const line = [...programCommand(program), ...args].map((word) =>
    `'${word.replaceAll("'", `'\\''`)}'`
  );
  return [
    "script",
    "--quiet",
    "--return",
    "--command",
    `stty cols 100; ${line.join(" ")}`,
    "/dev/null",
  ];
}

export function assertRefusal(
  { code, stdout, stderr }: Result,
  pattern: RegExp,
  expected?: number,
) {
  assert.match(stderr, /^radial: (?![A-Z][a-z ])[^\n]*[^.\n]\n$/);
  assert.match(stderr, pattern);
  assert.doesNotMatch(stderr, /unexpected;/);
  assert.equal(stdout, "");
  assert.ok(expected ? code === expected : code === 1 || code === 2, `exit ${code}: ${stderr}`);
}

/** Alice founds a space on one PDS, and Bob is a member of it from the other. */
export async function foundTeam(gitUrl = "https://example.com/app.git") {
  const [alice, bob] = await Promise.all([
    Person.loggedIn("a", "alice"),
    Person.loggedIn("b", "bob"),
  ]);
  const space = await alice.ok`space create --name Acme`;
  const [, project] = await Promise.all([
    alice.ok`member add ${bob.handle}`,
    alice.ok`project create --name app --git-url ${gitUrl}`,
  ]);
  const [goal] = await Promise.all([
    alice.ok`goal create --title ${"Ship it"} --body Criteria`,
    bob.ok`space join ${space}`,
  ]);
  return { alice, bob, space, project, goal };
}
