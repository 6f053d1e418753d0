// A space with two running operators, and the stopwatch from a request to its harness.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest, type RequestInput } from "../../core/actions/request.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import { login } from "../../core/pds/login.ts";
import { Workspace } from "../../core/workspace.ts";
import { type Account, createAccount } from "../../rig/accounts.ts";
import { Machine } from "../../rig/machine.ts";
import { createOperator, type Operator } from "../../rig/operator.ts";
import { until } from "../../rig/until.ts";
import { quiet } from "./desk.ts";

/** The harness reads the clock itself. */
export const HARNESS = `#!/bin/bash
began=$EPOCHREALTIME
[ "$RADIAL_TURN_TYPE" = plan ] && exec radial artifact submit --title Plan --body "$began"
exec radial message post --decline --body "$began"
`;

const TURN_TIMEOUT_MS = 120_000;
/** The default daily limits would stop a queue of 200. */
const MANY = { turns: 100_000 };

export interface Start {
  /** From the acknowledged write to the harness's own reading of the clock. */
  ms: number;
  /** From the same moment to the write's appearance on the PDS's event stream. */
  wakeMs: number;
}

export interface Site extends AsyncDisposable {
  operator: Operator;
  rival: Operator;
  /** The founder on the operator's machine, and on one with no daemon. */
  near: ActionContext;
  far: ActionContext;
  /** Returns a goal in a new project, and when that project was acknowledged. */
  addProject(gitUrl: string): Promise<{ goal: string; at: number }>;
  ask(from: ActionContext, input: RequestInput, since?: number): Promise<Start>;
  /** Waits until the daemons have finished what they do after a turn, so none slows a baseline. */
  settle(): Promise<void>;
}

export async function openSite(image: string, repos: string[]): Promise<Site> {
  const stack = new AsyncDisposableStack();
  const account = await createAccount("a");
  const space = newSpaceUri(account.did);
  async function signIn({ dataDir }: Machine): Promise<ActionContext> {
    const workspace = stack.adopt(new Workspace(dataDir), (workspace) => workspace.close());
    const { handle: identifier, password } = account;
    await login(workspace, { profile: "founder", identifier, password });
    return { bus: await workspace.bus(space), actor: workspace.profiles.actor("founder") };
  }
  const machine = new Machine();
  const [near, far] = [await signIn(machine), await signIn(new Machine())];
  await createSpace(near, { name: "Dispatch" });
  const join = async (machine?: Machine): Promise<Operator> =>
    stack.use(
      await createOperator({
        space,
        machine,
        repos,
        grant: (did) => addMember(near, { did, kind: "agent", role: "member" }),
        env: { ANTHROPIC_API_KEY: "made-up-key" },
        run: { image, limits: { day: MANY, requester: MANY } },
      }),
    );
  const [operator, rival] = [await join(machine), await join()];
  const heard = await listen(account, stack);
  const { index } = near.bus.replica;

  return {
    ...{ operator, rival, near, far },
    async addProject(gitUrl) {
      const project = (await createProject(near, { name: gitUrl.split("/").pop()!, gitUrl })).uri;
      const at = Date.now();
      return { at, goal: (await createGoal(near, { project, title: "Goal" })).uri };
    },
    async ask(from, input, since) {
      const { uri } = await createRequest(from, input);
      const acknowledged = since ?? Date.now();
      const began = await until(() => {
        const { result, question } = index.request(uri)!;
        return question
          ? index.message(question.uri)?.body
          : result && index.artifact(result.uri)?.body;
      }, { what: () => `a turn:\n${operator.daemon.output}`, timeoutMs: TURN_TIMEOUT_MS });
      const wakeMs = Math.max(0, await heard(uri) - acknowledged);
      return { ms: Number(began) * 1000 - acknowledged, wakeMs };
    },
    async settle() {
      const running = [operator, rival].filter(({ daemon }) => daemon?.alive);
      await Promise.all(running.map(quiet));
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

/** A subscription with nothing of Radial's in it. The result says when a record was announced. */
async function listen(
  { pds }: Account,
  stack: AsyncDisposableStack,
): Promise<(uri: string) => Promise<number>> {
  const url = `${pds.replace(/^http/, "ws")}/xrpc/com.atproto.sync.subscribeRepos`;
  const socket = stack.adopt(new WebSocket(url), (socket) => socket.close());
  socket.binaryType = "arraybuffer";
  const events: { at: number; bytes: Buffer }[] = [];
  socket.onmessage = ({ data }) => events.push({ at: Date.now(), bytes: Buffer.from(data) });
  await once(socket, "open");
  return async (uri) => {
    const path = uri.split("/").slice(-2).join("/");
    return (await until(() => events.find(({ bytes }) => bytes.includes(path)))).at;
  };
}
