// A person and two operators, with accounts on the rig's two PDSes and a shared git server.
import { join } from "node:path";
import { createAccount } from "../../rig/accounts.ts";
import { git, startGitServer } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { startOperator } from "../../rig/operator.ts";
import { rig } from "../../rig/state.ts";
import { wayOut } from "../../rig/upstream.ts";
import { chapter, say, typed } from "./narrate.ts";
import { FILES } from "./sample.ts";
import type { Stage } from "./story.ts";

const PROJECT = "slug";
const OPERATORS = [{ pds: "a", type: "plan" }, { pds: "b", type: "implementation" }] as const;

export async function setUpTeam(
  stack: AsyncDisposableStack,
  { env: given, harness }: { env: Record<string, string>; harness?: string },
): Promise<Stage> {
  if (harness && rig().namespacePid) {
    throw new Error(
      "with no Docker engine of this machine's own, the PDSes run in a network that reaches no " +
        "model provider; leave out --public or --live",
    );
  }
  // Each operator keeps the home and data directory of its own machine.
  const env = Object.fromEntries(
    Object.entries({ ...wayOut(), ...given }).filter(([name]) => !/^(RADIAL_|HOME$)/.test(name)),
  );
  const server = stack.use(await startGitServer());
  const { url } = await server.createRepository(FILES, { name: PROJECT });
  const machine = new Machine();
  const checkout = join(machine.home, PROJECT);
  await git(machine.home, "clone", url, checkout);
  const radial = (...args: string[]): Promise<string> => {
    typed(["radial", ...args]);
    return machine.ok(args);
  };

  chapter("A public space, with two operators on two PDSes");
  const account = await createAccount("a");
  await machine.login(account);
  say(`You are ${account.handle}, on ${account.pds}.`);
  const [space] = (await radial("space", "create", "--name", "Demo")).split("#");
  await radial("project", "create", "--name", PROJECT, "--git-url", url);
  const machines: Machine[] = [];
  for (const { pds, type } of OPERATORS) {
    const grant = (did: string): Promise<string> =>
      radial("member", "add", "--actor", did, "--kind", "agent", "--role", "member");
    const options = { space, grant, env, harness, pds, types: [type], repos: [url] };
    const { account, machine: theirs } = stack.use(await startOperator(options));
    machines.push(theirs);
    say(`A daemon for ${account.handle} (${account.did}), on ${account.pds}, takes each ${type}.`);
  }
  return {
    checkout,
    project: PROJECT,
    radial: async (args) =>
      stack.use(await machine.spawn("radial", args, { cwd: checkout, input: "" })),
    radiald: async (args) =>
      stack.use(await machines[0].spawn("radiald", args, { env, input: "" })),
    farewell: ["In a space of your own, `radial web` shows all of this in the browser."],
  };
}
