// The services, people and spaces that a drill runs on.
import { randomBytes } from "node:crypto";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import type { Actor } from "../../core/bus.ts";
import { login } from "../../core/pds/login.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import type { Ref } from "../../core/records/types.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { Workspace } from "../../core/workspace.ts";
import { DEFAULT_TYPES } from "../../daemon/config/schema.ts";
import { type Account, createAccount } from "../../rig/accounts.ts";
import { programBinary } from "../../rig/binary.ts";
import type { HostedRepository } from "../../rig/github/model.ts";
import { type GitHub, startGitHub } from "../../rig/github/server.ts";
import { Machine } from "../../rig/machine.ts";
import { createOperator } from "../../rig/operator.ts";
import { type PrivatePds, startPds } from "../../rig/pds.ts";
import { rig } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";
import { type Engine, IMAGE, startEngine } from "./engine.ts";
import { type Conduct, LEASE_MS, OPERATORS } from "./plan.ts";
import { createSite, type Site } from "./site.ts";

/** Seconds. The bound is 15 from the PDS, whose `Date` header is good to one. */
const CLOCK_OFFSETS = [14, -14, 0];
/** Each operator alone takes one of these types. */
export const OWN_TYPES = ["adr", "fdr", "glossary"];
export const WARM_SANDBOXES = 1;

export interface DrillSpace extends ActionContext {
  uri: string;
  index: SpaceIndex;
  project: string;
  repository: HostedRepository;
}

export interface Stage {
  pds: PrivatePds;
  engine: Engine;
  github: GitHub;
  sites: Site[];
  /** As the founder sees them. */
  spaces: Record<"public" | "private", DrillSpace>;
  /** The founder's machine. */
  workspace: Workspace;
  /** A second human, in the public space, whose account is on the PDS that restarts. */
  colleague: Actor;
  accounts: Account[];
  modelKey: string;
  /** What the humans were told had been written. */
  acknowledged: Ref[];
  /** What each request that they filed should come to, by URI. */
  conducts: Map<string, Conduct>;
  /** What could be seen only while the daemons ran. */
  observed: Record<"orphans" | "clock" | "recovery", string[]>;
  say(line: string): void;
}

/** Resolves once three daemons take requests in both spaces. Disposing of `stack` ends it all. */
export async function startStage(
  stack: AsyncDisposableStack,
  print: (line: string) => void,
): Promise<Stage> {
  const began = performance.now();
  const say = (line: string): void =>
    print(`${((performance.now() - began) / 1000).toFixed(1).padStart(6)} s  ${line}`);
  const [pds, engine, github] = await Promise.all([
    startPds().then((pds) => stack.use(pds)),
    startEngine(stack),
    startGitHub().then((github) => stack.use(github)),
    ...(["radial", "radiald", "sidecar"] as const).map(programBinary),
  ]);

  const machine = new Machine({ packed: true });
  const workspace = new Workspace(machine.dataDir);
  stack.defer(() => workspace.close());
  const accounts = [await createAccount("a", "founder"), await createAccount(pds, "colleague")];
  for (const [n, { handle: identifier, password }] of accounts.entries()) {
    await login(workspace, { profile: ["founder", "colleague"][n], identifier, password });
  }
  const colleague = workspace.profiles.actor("colleague");
  const spaces = {
    public: await foundSpace(workspace, github, "public"),
    private: await foundSpace(workspace, github, "private"),
  };
  await addMember(spaces.public, { did: colleague.did, kind: "human", role: "member" });

  const modelKey = `made-up-${randomBytes(16).toString("hex")}`;
  const [[host, forge]] = Object.entries(github.forges);
  const urls = [rig().plcUrl, rig().pds.a, rig().pds.b, pds.url, github.url];
  const sites = await Promise.all(CLOCK_OFFSETS.map(async (offset, number) => {
    const site = await createSite(stack, { number, offset, dockerHost: engine.host, urls });
    const last = number === OPERATORS - 1;
    const types = DEFAULT_TYPES.filter((type) => !OWN_TYPES.includes(type))
      .filter((type) => !last || type !== "implementation");
    const allowance = { turns: 1_000_000 };
    site.operator = await createOperator({
      machine: site.machine,
      space: spaces.public.uri,
      pds: last ? "b" : pds,
      types: [...types, OWN_TYPES[number]],
      env: { ...github.env, ANTHROPIC_API_KEY: modelKey },
      grant: (did) =>
        Promise.all(
          Object.values(spaces).map((space) =>
            addMember(space, { did, kind: "agent", role: "member" })
          ),
        ),
      run: {
        privateSpaces: [spaces.private.uri],
        repos: Object.values(spaces).map(({ uri: space, repository: { url } }) => (
          { space, url, publish: true }
        )),
        forges: { [host]: { ...forge, pollSeconds: 5 } },
        observeMs: 2000,
        credentials: last ? "forward" : "broker",
        image: IMAGE,
        guardImage: IMAGE,
        sandbox: { warm: WARM_SANDBOXES },
        pollMs: 3000,
        retryMs: 2000,
        claims: { leaseMs: LEASE_MS, reviewStaggerMs: 1000 },
        limits: { day: allowance, requester: allowance },
      },
    });
    accounts.push(site.operator.account);
    return site;
  }));

  await stack.use(await machine.spawn("radial", ["private", "serve"])).waitFor("Serving");
  const input = await machine.ok(["ticket", "mint", "--space", spaces.private.uri]);
  await Promise.all(sites.map(async (site) => {
    await site.machine.ok(["ticket", "accept"], { input });
    site.start();
  }));
  await until(async () => {
    await spaces.public.bus.sync();
    return Object.values(spaces).every(({ index }) => index.space().agents.length === OPERATORS);
  }, { what: () => `the daemons to start:\n${sites.map(({ log }) => log).join("\n")}` });
  say("three daemons are ready");

  return {
    ...{ pds, engine, github, sites, spaces, workspace, colleague, accounts, modelKey, say },
    acknowledged: [],
    conducts: new Map(),
    observed: { orphans: [], clock: [], recovery: [] },
  };
}

async function foundSpace(
  workspace: Workspace,
  github: GitHub,
  name: keyof Stage["spaces"],
): Promise<DrillSpace> {
  const actor = workspace.profiles.actor("founder");
  const uri = newSpaceUri(actor.did);
  if (name === "private") await createPrivateSpace(workspace, actor, uri);
  const context = { bus: await workspace.bus(uri), actor };
  await createSpace(context, { name, private: name === "private" });
  const repository = await github.createRepository(`drill/${name}`, { work: "" });
  const { uri: project } = await createProject(context, {
    name: "app",
    gitUrl: repository.url,
    checks: [{ name: "worked", command: "grep -q at: work" }],
    autoReview: ["implementation"],
  });
  return { ...context, uri, index: context.bus.replica.index, project, repository };
}
