import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject, type ProjectInput } from "../../core/actions/project.ts";
import { createRequest, type RequestInput } from "../../core/actions/request.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import type { TurnState } from "../../core/control/types.ts";
import type { RequestState } from "../../core/fold/views.ts";
import { login } from "../../core/pds/login.ts";
import type { Ref } from "../../core/records/types.ts";
import { Workspace } from "../../core/workspace.ts";
import { createAccount } from "../../rig/accounts.ts";
import { docker } from "../../rig/docker.ts";
import { createRepository } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { submitFor } from "../../rig/model.ts";
import { createOperator, type Operator, type OperatorOptions } from "../../rig/operator.ts";
import { rig } from "../../rig/state.ts";
import { until } from "../../rig/until.ts";

const WAIT_MS = 60_000;

/** A test that holds processes and connections across its steps. */
export function scenario(name: string, fn: (t: Deno.TestContext) => Promise<void>) {
  Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });
}

export interface Cue {
  request: string;
  type: string;
  /** Gives the turn its shell commands. Default: a valid submission. */
  run(commands?: string): void;
}

/** Lets a test say what each turn does and when: the turn's script fetches its commands from here. */
async function startPrompter() {
  const cues: Cue[] = [];
  const prompter = { cues, onCue: (cue: Cue) => cue.run() };
  const server = createServer((request, response) => {
    const query = new URL(request.url!, "http://prompter").searchParams;
    const type = query.get("type")!;
    const run = (commands = submitFor(type)) => void response.end(commands);
    cues.push({ request: query.get("request")!, type, run });
    prompter.onCue(cues.at(-1)!);
  });
  await once(server.listen(0, rig().gateway), "listening");
  const url = `http://${rig().gateway}:${(server.address() as AddressInfo).port}`;
  const shell = `eval "$(curl -s "${url}/?type=$RADIAL_TURN_TYPE&request=\${RADIAL_REQUEST%#*}")"`;
  return Object.assign(prompter, {
    url,
    shell,
    close: () => void server.close().closeAllConnections(),
  });
}

export async function signIn(workspace: Workspace, profile: string) {
  const { handle: identifier, password } = await createAccount("a");
  await login(workspace, { profile, identifier, password });
  return workspace.profiles.actor(profile);
}

/** A founder on a machine of her own, with a space, a project and a goal. */
export async function startTeam(projectInput: Partial<ProjectInput> = {}) {
  const machine = new Machine();
  const workspace = new Workspace(machine.dataDir);
  const actor = await signIn(workspace, "alice");
  const space = newSpaceUri(actor.did);
  const bus = await workspace.bus(space);
  const alice: ActionContext = { bus, actor };
  await createSpace(alice, { name: "Acme" });
  const repository = await createRepository({ "README.md": "A sample.\n" });
  const gitUrl = repository.path;
  const project = (await createProject(alice, { name: "app", gitUrl, ...projectInput })).uri;
  const goal = (await createGoal(alice, { project, title: "Ship it" })).uri;
  const prompter = await startPrompter();
  const operators: Operator[] = [];
  const { index } = bus.replica;
  const logs = () => operators.map((operator) => operator.daemon?.output).join("\n-----\n");

  /** Waits for something to hold in the founder's replica, or anywhere else. */
  const sees = <T>(condition: () => T | Promise<T>) =>
    until(async () => (await condition()) || (await bus.sync(), condition()), {
      what: () => `${condition}\n${logs()}`,
      timeoutMs: WAIT_MS,
    });

  return {
    ...{ machine, workspace, alice, space, index, repository, project, goal, prompter, sees },
    async operator({ run, ...options }: Partial<OperatorOptions> = {}) {
      const operator = await createOperator({
        space,
        grant: (did) => addMember(alice, { did, kind: "agent", role: "member" }),
        repos: [gitUrl],
        shell: prompter.shell,
        run: {
          allowedHosts: [{ host: prompter.url }],
          pollMs: 300,
          retryMs: 0,
          sandbox: { warm: 0 },
          ...run,
        },
        ...options,
      });
      operators.push(operator);
      return operator;
    },
    ask: (input: Partial<RequestInput> = {}) =>
      createRequest(alice, { target: goal, type: "plan", ...input }),
    reaches: ({ uri }: Ref, state: RequestState) =>
      sees(() => index.request(uri)?.state === state && index.request(uri)),
    /** From now on turns wait until the test runs their cue. */
    hold: () => void (prompter.onCue = () => {}),
    /** The `nth` turn on a request, once its harness is running. */
    cue: ({ uri }: Ref, nth = 1) =>
      sees(() => prompter.cues.filter((cue) => cue.request === uri)[nth - 1]),
    turnIn: ({ control }: Operator, { uri }: Ref, state: TurnState) =>
      sees(async () => (await control.turns({ request: uri })).find((t) => t.state === state)),
    waitOf: ({ control }: Pick<Operator, "control">, { uri }: Ref, reason: RegExp) =>
      sees(async () =>
        (await control.status()).waiting.find((w) => w.request === uri && reason.test(w.reason))
      ),
    async [Symbol.asyncDispose]() {
      await Promise.all(operators.map((operator) => operator.stop()));
      prompter.close();
      await workspace.close();
    },
  };
}

export type Team = Awaited<ReturnType<typeof startTeam>>;

export async function containersOf({ machine }: Operator) {
  const all = await docker().listContainers({
    all: true,
    filters: { label: ["radial.purpose=turn"] },
  });
  return all.filter(({ Labels }) => Labels["radial.data-dir"] === machine.dataDir);
}
