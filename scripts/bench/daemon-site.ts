// An operator whose daemon is watched from outside.
import { readFileSync } from "node:fs";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import { login } from "../../core/pds/login.ts";
import { Workspace } from "../../core/workspace.ts";
import type { Account } from "../../rig/accounts.ts";
import { createRepository } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { createOperator, type Operator } from "../../rig/operator.ts";

const MANY = { turns: 100_000 };

export interface Site extends AsyncDisposable {
  operator: Operator;
  founder: ActionContext;
  project: string;
}

/** An operator on the founder's machine, in a space that is published already or else made now. */
export async function openSite(account: Account, image: string, published?: string): Promise<Site> {
  const machine = new Machine();
  const workspace = new Workspace(machine.dataDir);
  const { handle: identifier, password } = account;
  await login(workspace, { profile: "founder", identifier, password });
  const space = published ?? newSpaceUri(account.did);
  const founder = { bus: await workspace.bus(space), actor: workspace.profiles.actor("founder") };
  await (published ? founder.bus.sync() : createSpace(founder, { name: "Empty" }));
  const gitUrl = (await createRepository({ "README.md": "A sample.\n" })).path;
  const project = (await createProject(founder, { name: "bench", gitUrl })).uri;
  const operator = await createOperator({
    space,
    machine,
    grant: (did) => addMember(founder, { did, kind: "agent", role: "member" }),
    repos: [gitUrl],
    types: ["plan"],
    env: { ANTHROPIC_API_KEY: "made-up-key" },
    run: { image, limits: { day: MANY, requester: MANY } },
  });
  const close = (): Promise<void> => operator.stop().then(() => workspace.close());
  return { operator, founder, project, [Symbol.asyncDispose]: close };
}

export function residentMb({ daemon }: Operator): number {
  const status = readFileSync(`/proc/${daemon.pid}/status`, "utf8");
  return Number(/VmRSS:\s*(\d+)/.exec(status)![1]) * 1024 / 1e6;
}
