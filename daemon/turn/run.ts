import { siteLink } from "../../core/site-link.ts";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { artifactUriFor } from "../../core/actions/artifact.ts";
import { EnvironmentError } from "../../core/environment/folder.ts";
import { messageOf } from "../../core/errors.ts";
import type { Provenance } from "../../core/fold/views.ts";
import { closingLine } from "../../core/issues/closing.ts";
import { describeRefusal, type RefusedHost } from "../../core/network/refusal.ts";
import { formatRef, pin } from "../../core/records/uri.ts";
import { clip } from "../../core/text/terminal.ts";
import { answerJson } from "../broker/proxy.ts";
import { Environment } from "../environment/environment.ts";
import type { ForgeRole, ForgeTurn } from "../forge/forge.ts";
import { recorded } from "../git/snapshot.ts";
import {
  readRepositorySetup,
  type RepositorySetup,
  withLocalChanges,
} from "../harness/setup/repository.ts";
import type { Keeper } from "../kept/keeper.ts";
import { gitIn } from "../kept/restore.ts";
import { INSIDE } from "../runner/layout.ts";
import { redact } from "../text/redact.ts";
import type { Attachment, TurnSite } from "../broker/attachment.ts";
import { Agent } from "./agent.ts";
import { AttachedFiles } from "./attached-files.ts";
import { reservedBranch } from "./branch.ts";
import { briefing } from "./briefing.ts";
import { buildBundle } from "./bundle.ts";
import { forgeComments } from "./comments.ts";
import { earlierText, keeperFor } from "./earlier.ts";
import type { TurnEnding, TurnJob, TurnOutcome } from "./job.ts";
import { mapStrings, TurnLog } from "./log.ts";
import { SidecarHandler } from "./sidecar.ts";
import { enterWithLog } from "./setup-log.ts";
import { newTurnToken, type StandbySpec } from "./standby.ts";
import { Steering } from "./steering.ts";
import { type PendingWorkplace, prepareWorkplace, type WorkplaceOptions } from "./workplace.ts";

const MAX_CAUSE_LENGTH = 2000;
/** Of the turn's time limit, so that a setup command that hangs leaves time for the work. */
const SETUP_SHARE = 0.5;
const STOPPED: TurnEnding = { kind: "stopped" };

/** Runs one request in a fresh sandbox. It never rejects: whatever goes wrong is the outcome. */
export function runTurn(job: TurnJob, signal: AbortSignal): Promise<TurnOutcome> {
  return new SandboxedTurn(job).run(signal);
}

class SandboxedTurn {
  readonly #job: TurnJob;
  readonly #log: TurnLog;
  #token = newTurnToken();
  readonly #ended = new AbortController();
  readonly #attachments: Attachment[] = [];
  readonly #refused: RefusedHost[] = [];
  #workplace: PendingWorkplace | undefined;
  #keeper: Keeper | undefined;
  #agent: Agent | undefined;
  #forge: ForgeTurn | undefined;
  #sidecar: SidecarHandler | undefined;

  constructor(job: TurnJob) {
    this.#job = job;
    // What a sandbox prints as it is killed is no part of the turn.
    this.#log = new TurnLog((event) => {
      if (!this.#ended.signal.aborted) job.log(event);
    }, this.#secrets);
  }

  readonly #secrets = (): string[] => [
    this.#token,
    ...this.#attachments.flatMap((attachment) => attachment.secrets()),
  ];

  readonly #provenance = (): Provenance => {
    const [model, usage] = [this.#agent?.run.model(), this.#agent?.run.usage()];
    return { ...(model && { model }), ...(usage && { usage }) };
  };

  async run(signal: AbortSignal): Promise<TurnOutcome> {
    const { confirmed, limits: { timeoutMs } } = this.#job;
    const whileLive = { signal: this.#ended.signal };
    const cause = `the turn ran for ${
      timeoutMs / 1000
    } s, the time limit (run.limits.turn.timeoutMs), and was stopped`;
    const ending = signal.aborted ? STOPPED : await Promise.race([
      this.#work(),
      once(signal, "abort", whileLive).then(() => STOPPED),
      confirmed.then((won) => won ? new Promise<never>(() => {}) : STOPPED),
      sleep<TurnEnding>(timeoutMs, { kind: "failed", cause }, whileLive),
    ]).catch((error): TurnEnding => ({
      kind: "failed",
      cause: messageOf(error),
      ...error instanceof EnvironmentError && { hopeless: true },
    }));

    this.#ended.abort();
    const cleaned = this.#cleanUp().catch((error) =>
      this.#job.log({ kind: "notice", text: `Cleaning up failed: ${messageOf(error)}` })
    );
    const push = this.#forge?.pushRefusal?.();
    if (ending.kind === "failed" && !ending.failure && push) {
      ending.cause = `its push was refused: ${push}; then ${ending.cause}`;
    }
    // A submission that is already on its way to the outbox counts, however the turn ended.
    await this.#sidecar?.settled();
    const submission = this.#sidecar?.submitted;
    return {
      ...submission
        ? { kind: "submitted", submission }
        : mapStrings(ending, (text) => clip(redact(text, this.#secrets()), MAX_CAUSE_LENGTH)),
      ...this.#provenance(),
      refused: mapStrings(this.#refused, (text) => redact(text, this.#secrets())),
      cleaned,
    };
  }

  async #cleanUp(): Promise<void> {
    const submitted = this.#sidecar?.submitted;
    await this.#keeper?.end(submitted !== undefined && submitted !== "question");
    await this.#workplace?.discard();
  }

  async #work(): Promise<TurnEnding> {
    const { index, request, actor, repository, environments, limits, confirmed } = this.#job;
    const { signal } = this.#ended;
    const log = this.#log;
    const role = forgeRole(this.#job);
    const branch = role.kind === "code" ? role.branch : undefined;
    const reviewed = role.kind === "review" ? index.artifact(request.subject!.uri) : undefined;
    const next: StandbySpec = {
      space: index.space().uri,
      project: index.project(request.project)!,
      repository,
      base: request.base,
      harness: this.#job.harness,
      writable: branch !== undefined,
    };
    const environment = new Environment(environments, {
      space: next.space,
      project: next.project,
      use: role.kind === "review" ? "review" : "turn",
      harness: this.#job.harness.source,
      timeoutMs: limits.timeoutMs * SETUP_SHARE,
      notice: (text) => log.add({ kind: "notice", text }),
    }, signal);
    const deadline = Date.now() + limits.timeoutMs;
    let agentSetup: RepositorySetup | undefined;
    const keeper = this.#keeper = keeperFor(this.#job, log, signal);
    const wanted: WorkplaceOptions = {
      repository,
      environment,
      purpose: "turn",
      at: {
        base: request.base,
        baseCommit: request.baseCommit,
        stacked: request.stack && { stack: request.stack, branch: branch!, actor },
        branch,
        previous: role.kind === "code" ? role.previous : undefined,
        commit: reviewed?.commit,
        history: keeper?.earlier?.bases,
      },
      writable: branch !== undefined,
      beforeAttach: async (checkout) =>
        void (agentSetup = await readRepositorySetup(checkout, signal)),
      onStep: (step) => log.timing(step),
    };
    const standby = this.#job.standbys?.take(next);
    this.#token = standby?.token ?? this.#token;
    this.#workplace = standby?.prepare(wanted, signal) ?? prepareWorkplace(wanted, signal);
    const [workplace, { texts, steering }, outside] = await Promise.all([
      this.#workplace.ready,
      // The checkout and the sandbox get their requests out first.
      sleep(0).then(() => ({
        texts: buildBundle(index, request),
        steering: new Steering(this.#job, log),
      })),
      forgeComments(repository, role.kind === "code" ? role.previous : undefined, signal),
    ]);
    const { sandbox, checkout, workdir } = workplace;
    log.timing("attach");
    for (const text of checkout.notes) log.add({ kind: "notice", text });
    sandbox.proxy.purpose = {
      project: request.project,
      onRefused: (refused) => {
        this.#refused.push(refused);
        log.add({ kind: "notice", text: describeRefusal(refused) });
      },
    };

    // The setup command runs before any credential is in the sandbox.
    const entered = await enterWithLog(environment, workplace, log);
    if (entered.setup) log.timing("setup");
    // After the setup, whose cached result must hold nothing of an agent's or of one request's.
    const attached = steering.files = new AttachedFiles(this.#job, sandbox, signal);
    const bundle = await attached.deliverFor(request, texts) + outside;
    const restored = await keeper?.restore(sandbox, workdir, checkout.baseCommit, entered.env);
    if (restored && branch) {
      const git = gitIn(sandbox, { cwd: workdir, env: entered.env }, signal);
      agentSetup = await withLocalChanges(agentSetup!, checkout.trusted, git);
    }
    // It has read its instructions from the checkout as that was.
    if (restored) await workplace.harness?.dismiss(signal);
    const { endpoint, home } = sandbox;
    const site: TurnSite = { token: this.#token, endpoint, home, workdir, signal };
    const holds = (): boolean => this.#job.holds();
    const [agent, forge] = await Promise.all([
      Agent.prepare({
        job: this.#job,
        site,
        sandbox,
        log,
        keeper,
        steering,
        bundle,
        setup: agentSetup,
        ready: restored ? undefined : workplace.harness,
        deadline,
      }),
      repository.begin(site, { role, actor, checkout, holds }),
    ]);
    const { run } = agent;
    this.#attachments.push(run, forge);
    this.#forge = forge;
    sandbox.proxy.grant(this.#attachments.flatMap(({ hosts }) => hosts ?? []));
    const bundlePath = `${home}/bundle.md`;
    const env = {
      ...entered.env,
      ...forge.env,
      RADIAL_SOCKET: endpoint.socket,
      RADIAL_URL: endpoint.url,
      RADIAL_TURN_TOKEN: this.#token,
      RADIAL_TURN_TYPE: request.type,
      RADIAL_REQUEST: formatRef(request),
      RADIAL_BUNDLE: bundlePath,
      ...(branch && { RADIAL_BRANCH: branch }),
    };
    const files = [{ path: bundlePath, content: bundle }, ...agent.files(env), ...forge.files];
    await sandbox.writeFiles([...entered.files, ...files, {
      path: `${INSIDE.notes}/`,
      content: "",
    }], signal);
    log.timing("files");
    this.#prepareNext(next, environment, entered.setup !== undefined);

    if (!await confirmed || signal.aborted) return STOPPED;
    log.timing("claim");
    await keeper?.begin();
    this.#agent = agent;
    const sidecar = this.#sidecar = new SidecarHandler({
      site,
      index,
      request,
      actor,
      holds,
      steering,
      files: this.#job.files,
      refused: this.#refused,
      secrets: this.#secrets,
      provenance: this.#provenance,
      base: recorded({ name: checkout.base, commit: checkout.baseCommit }),
      sourceOf: (artifact) => repository.code.files(artifact, checkout.commit, signal),
      deliver: (delivery) => forge.deliver(delivery, signal),
      checkUnchanged: () => forge.checkUnchanged(signal),
      submit: (submission) => this.#job.submit(submission),
    });
    sandbox.serve(async (call, response) => {
      const suspension = this.#job.suspension?.();
      if (suspension) await suspension;
      if ([sidecar, agent.run, forge].some((part) => part.route(call, response))) return;
      answerJson(response, 404, { error: "this turn has no access to that" });
    });
    return await agent.work({
      sidecar,
      env,
      prompt: {
        request,
        type: index.type(request.type),
        bundlePath,
        forge: forge.instructions,
        checkoutNotes: checkout.notes,
        earlier: earlierText(this.#job.earlier ?? [], restored),
        writable: workplace.writable,
        environment: briefing(entered),
      },
    });
  }

  /** Asks for the standbys that would spare the next turn, and this turn's checks, some time. */
  #prepareNext(next: StandbySpec, environment: Environment, hasSetup: boolean): void {
    const { standbys, harness, index, request } = this.#job;
    const { signal } = this.#ended;
    const gains = hasSetup || harness.waits && environment.installsHarness;
    if (gains && environment.restores("turn")) standbys?.keep(next, signal);
    const checked = next.writable && index.project(request.project)!.checks.length > 0;
    if (checked && environment.restores("check")) {
      standbys?.keep({ ...next, harness: undefined }, signal);
    }
  }
}

function forgeRole({ index, request, actor }: TurnJob): ForgeRole {
  if (request.type === "review") return { kind: "review" };
  if (!request.producesCode) return { kind: "none" };
  const { site, uri: space } = index.space();
  return {
    kind: "code",
    page: site && siteLink(site, space, `/go?to=${request.id}`),
    closing: closingLine(index, request),
    branch: reservedBranch(request),
    artifactUri: artifactUriFor(actor.did, pin(request)),
    previous: request.revises && index.artifact(request.revises.uri),
  };
}
