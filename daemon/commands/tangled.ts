import type { Command } from "@commander-js/extra-typings";
import type { Actor } from "../../core/bus.ts";
import { notice, printResult } from "../../core/command/output.ts";
import type { Home } from "../../core/home.ts";

interface Agent {
  home: Home;
  actor: Actor;
  signal: AbortSignal;
  keys: typeof import("../forge/tangled/key.ts");
}

export function define(command: Command): void {
  const subcommand = (name: string, description: string): Command<[], { profile?: string }> =>
    command.command(name).description(description)
      .option("--profile <name>", "the agent's identity (default: the default profile)")
      .examples(`radiald tangled ${name} --profile bot`);

  subcommand("key", "Print the public half of an agent's ssh key, which is made on first use")
    .action(async ({ profile }) => {
      const { home, actor: { did }, signal, keys } = await openAgent(profile);
      const key = await keys.agentKey(home, did, signal);
      printResult({ did, ...key }, () => key.publicKey);
    });

  subcommand("publish", "Publish an agent's ssh key now; the daemon does so when it needs to")
    .action(async ({ profile }) => {
      const { home, actor, signal, keys } = await openAgent(profile);
      const key = await keys.agentKey(home, actor.did, signal);
      const records: string[] = [];
      for (const model of ["org.tangled", "sh.tangled"] as const) {
        records.push(await keys.publishKey(home, actor, key, model, signal));
      }
      notice(`Add ${actor.did} as a collaborator on each repository that it will push to.`);
      printResult({ did: actor.did, ...key, records }, () => records.join("\n"));
    });

  subcommand("revoke", "Withdraw and destroy an agent's ssh key; its next push uses a new one")
    .action(async ({ profile }) => {
      const { home, actor, signal, keys } = await openAgent(profile);
      const publicKey = await keys.revokeKey(home, actor, signal);
      if (publicKey === undefined) notice(`${actor.profile} has no ssh key on this machine.`);
      printResult({ did: actor.did, publicKey }, () => publicKey);
    });
}

async function openAgent(profile: string | undefined): Promise<Agent> {
  const home = (await import("../setup/workspace.ts")).commandWorkspace();
  const signal = (await import("../../core/command/interrupt.ts")).interruptSignal();
  const keys = await import("../forge/tangled/key.ts");
  return { home, actor: home.profiles.actor(profile), signal, keys };
}
