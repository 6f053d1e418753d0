import { randomUUID } from "node:crypto";
import { fields, parseJson } from "../../core/text/json.ts";
import type { TurnSite } from "../broker/attachment.ts";
import { MCP_PATH, routeMcp } from "../broker/mcp.ts";
import { MODEL_PATH, ModelBroker } from "../broker/model/broker.ts";
import type { HarnessFailure, TurnBudget } from "../broker/model/budget.ts";
import { growth, NO_TOKENS, Spend, sum, type Tokens } from "../broker/model/spend.ts";
import type { Access, HarnessOptions } from "./access.ts";
import type { ConversationState, HarnessEvent, HarnessRun, RunOptions } from "./harness.ts";
import { HarnessInput } from "./input.ts";
import type { Program, Reading } from "./program.ts";
import { type ProfileServers, readSkills } from "./setup/profile.ts";
import { AgentSetup } from "./setup/setup.ts";

/** The next turn's command line names it, and an agent can forge what its harness prints. */
const CONVERSATION_ID = /^\w[\w-]{0,99}$/;
/** A record has room for 200 bytes of it. */
const MODEL_ID = /^[\x21-\x7e]{1,200}$/;

export interface OpenedProfile {
  program: Program;
  access: Access;
  servers: ProfileServers;
  options: HarnessOptions;
}

/** Joins a profile's program and its access to a model with one turn. */
export async function beginRun(
  { program, access, servers, options }: OpenedProfile,
  site: TurnSite,
  budget: TurnBudget,
  turn: RunOptions,
): Promise<HarnessRun> {
  const { settings } = options;
  const { model: configured = options.model, effort, resume, notice, id = randomUUID() } = turn;
  const { credential, brokered, session } = access;
  const spend = new Spend(settings.prices, (usage) => {
    if (!site.signal.aborted) budget.day?.charge(usage, model());
  });
  const stopped = Promise.withResolvers<HarnessFailure>();
  let stoppedBy: HarnessFailure | undefined;
  let reportedFailure: HarnessFailure | undefined;
  let reportedModel: string | undefined;

  const stop = (failure: HarnessFailure): void => stopped.resolve(stoppedBy ??= failure);
  const broker = brokered &&
    new ModelBroker({ site, credential: brokered, spend, budget, stop, notice });
  const model = (): string | undefined =>
    [reportedModel, broker?.model, configured].find((id) => id && MODEL_ID.test(id));
  const added = reportedTokens();

  const url = broker ? site.endpoint.url + MODEL_PATH : access.url;
  const setup = await setupFor({ servers, options }, site, turn);
  const launch = { site, model: configured, effort, credential, url, setup, resume, id };
  const { argv, env, files, scriptVariable } = program.launch(launch);
  const input = new HarnessInput();
  const conversation: ConversationState = { id: resume?.id ?? id, tokens: 0 };
  const dialogue = await program.converse(input.send, launch, note);
  files.push(...setup.baseFiles());
  setup.notices.forEach((text) => notice?.(text));
  if (session) {
    const content = await session.copyForTurn();
    files.push({ path: `${site.home}/.codex/auth.json`, content, mode: 0o600 });
  }

  function read(line: string): HarnessEvent[] {
    // A failed parse is slow, and an agent can print any number of plain lines.
    const event = line.trimStart().startsWith("{") ? parseJson(line) : undefined;
    if (event === undefined) return line.trim() ? [{ kind: "notice", text: line }] : [];
    const reading = dialogue.read(fields(event));
    note(reading);
    return reading.events ?? [];
  }

  function note(reading: Reading): void {
    input.note(reading);
    Object.assign(conversation, reading.conversation);
    reportedModel = reading.model || reportedModel;
    if (reading.failure === null) reportedFailure = undefined;
    // The time at which a limit lifts comes in an earlier event than its wording.
    else if (reading.failure) reportedFailure = { ...reportedFailure, ...reading.failure };
    // An agent can put words in its harness's output, so only the broker may time a pause.
    if (broker) delete reportedFailure?.retryAt;
    if (!broker && reading.failure?.kind === "credential") stop(reading.failure);
    spend.addReportedCost(reading.costMicroUsd ?? 0);
    if (!broker && (reading.reply || reading.total)) {
      const tokens = added(reading);
      // As with the broker, the reply that crosses the limit may still submit, and the next stops.
      const exhausted = tokens.input + tokens.cacheRead > 0 && spend.exhausted(budget);
      // A running total does not tell how long any one prompt was.
      spend.add(model() ?? "", tokens, reading.reply?.tokens ?? NO_TOKENS);
      if (exhausted) stop(exhausted);
    }
  }

  return {
    argv,
    scriptVariable: broker && setup.runs ? scriptVariable : undefined,
    env: {
      ...access.forwarded,
      ...env,
      ...(broker && credential && !credential.cloud && { [credential.variable]: site.token }),
    },
    files,
    hosts: access.hosts,
    secrets: () => [...access.secrets(), ...servers.secrets],
    route: (request, response) =>
      broker?.route(request, response) || routeMcp(servers.remote, site, request, response),
    input: input.stream,
    say: (text) => input.expect((id) => dialogue.say(id, text)),
    conversation: () =>
      conversation.tokens > 0 && CONVERSATION_ID.test(conversation.id)
        ? { ...conversation }
        : undefined,
    read,
    noise: program.noise,
    model,
    usage: () => spend.usage(),
    failure: () => stoppedBy ?? broker?.failure ?? reportedFailure,
    stopped: stopped.promise,
  };
}

async function setupFor(
  { servers, options }: Pick<OpenedProfile, "servers" | "options">,
  site: TurnSite,
  { setup: repository, folder }: RunOptions,
): Promise<AgentSetup> {
  const headers = { Authorization: `Bearer ${site.token}` };
  const remote = Object.keys(servers.remote)
    .map((name) => [name, { url: site.endpoint.url + MCP_PATH + name, headers }]);
  return new AgentSetup({
    site,
    repository,
    folder,
    runs: options.settings.credentials !== "forward",
    skills: await readSkills(options),
    servers: { ...servers.local, ...Object.fromEntries(remote) },
  });
}

/** Turns a program's running counts and totals, which overlap, into what each one adds. */
function reportedTokens(): (reading: Reading) => Tokens {
  let all = NO_TOKENS;
  let last: Reading["reply"];
  return ({ reply, total = NO_TOKENS }) => {
    const before = reply?.id && reply.id === last?.id ? last.tokens : NO_TOKENS;
    const added = reply ? growth(before, reply.tokens) : growth(all, total);
    last = reply && { id: reply.id, tokens: sum(before, added) };
    all = sum(all, added);
    return added;
  };
}
