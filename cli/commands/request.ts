import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { collect, duration } from "../../core/command/options.ts";
import { notice, onTerminal, printRef, progress } from "../../core/command/output.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import type { RequestState, RequestView } from "../../core/fold/views.ts";
import { delayOf } from "../../core/operations/delay.ts";
import { REQUEST_STATES } from "../../core/operations/resolve.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";
import { readStdin } from "../../core/text/input.ts";
import { safeLine } from "../../core/text/terminal.ts";
import {
  about,
  attachOption,
  attemptsOption,
  commaList,
  fixUpOption,
  limitOption,
  readCommand,
  spaceCommand,
  withBody,
  withChoice,
} from "../options.ts";
import { startWhenOption } from "../task-options.ts";
import { nameOf } from "../people.ts";
import { list, perform, show, write } from "../perform.ts";
import { openScope, type ScopeOptions } from "../scope.ts";
import { CREATED, ID, person, status, text } from "../show/layout.ts";
import { claimants, describeRef, requestPage, stateOf } from "../show/work.ts";

const ASSIGNEE = "a member's handle or DID, or @me";
const RECEIPT_WAIT_MS = 20_000;

export function define(request: Command): void {
  withBody(
    "instructions",
    withChoice(spaceCommand(request, "create", "Ask for an artifact, a review or an answer")),
  )
    .addOption(attachOption())
    .requiredOption("--type <type>", "one from `radial type list`, or review, or answer")
    .option("--goal <goal>", "the goal it is for")
    .option("--project <project>", "the project it is for, if the type is project-scoped")
    .option("--assignee <member>", `${ASSIGNEE}; without it any capable agent may claim it`)
    .option(
      "--based-on <artifact>",
      "a version to work from (repeatable); an implementation defaults to the approved plan",
      collect,
    )
    .option("--subject <record>", "the artifact to review, or the message to answer")
    .option(
      "--after <request>",
      "wait for that request's result, in any goal, and build on its code (repeatable)",
      collect,
    )
    .addOption(startWhenOption())
    .option(
      "--base <branch>",
      "the branch to work from; by default that of the work it follows, or the project's",
    )
    .addOption(fixUpOption())
    .addOption(attemptsOption())
    .examples(
      'PLAN=$(radial request create --goal "$GOAL" --type plan)',
      'radial request create --type implementation --after "$PLAN"',
      'radial request create --type review --subject "$ARTIFACT" --assignee bob.example',
    )
    .action((options) =>
      write("createRequest", options, (options.attempts ?? 1) > 1 ? howToCompare : howToWait)
    );

  withBody(
    "further instructions",
    about(
      "artifact",
      withChoice(spaceCommand(
        request,
        "revise",
        "Ask for an artifact's next version, with its reviews attached",
      )),
    ),
  )
    .addOption(attachOption())
    .option("--assignee <member>", `${ASSIGNEE}; by default the last request's assignee`)
    .option("--base <branch>", "a branch to move the work onto")
    .option(
      "--based-on <artifact>",
      "a version to work from (repeatable); by default each input's newest approved one",
      collect,
    )
    .addOption(fixUpOption())
    .examples(`radial request revise "$PLAN" --body 'Keep the old API.'`)
    .action((artifact, options) => write("reviseArtifact", { ...options, artifact }, howToWait));

  about(
    "request",
    spaceCommand(
      request,
      "steer",
      "Send a message to the agent that is working on a request, which has it by its next model " +
        "call. On a terminal this waits a moment to say that it arrived",
    ),
  )
    .argument("[text...]", "the message; read from stdin if it is -")
    .addOption(attachOption())
    .option("--wait <time>", "wait this long for it to arrive, and fail if it has not", duration)
    .examples(
      'radial request steer "$REQUEST" "Leave the public API as it is"',
      'radial request steer "$REQUEST" --wait 5m - < notes.md',
    )
    .action(steer);

  about(
    "request",
    spaceCommand(request, "retract", "Withdraw a request, as its author or an admin"),
  )
    .examples('radial request retract "$REQUEST"')
    .action((request, options) => write("retractRequest", { ...options, request }));

  about(
    "request",
    spaceCommand(request, "wait", "Wait until a request is done, and print its result's ref"),
  )
    .option("--timeout <time>", "give up after this long, such as 90s or 15m", duration)
    .option("--keep-waiting", "do not fail when it is parked or held, or its goal ends")
    .option("--jetstream <url>", "also take wake-ups from this Jetstream")
    .examples('radial artifact show "$(radial request wait "$REQUEST" --timeout 30m)"')
    .action(wait);

  readCommand(request, "list", "List requests, the newest first")
    .option("--goal <goal>", "only those of this goal")
    .option("--project <project>", "only those in this project")
    .option(
      "--state <states>",
      `${REQUEST_STATES.join(", ")} or all; by default the unsettled`,
      states,
    )
    .option("--type <type>", "only those of this type")
    .option("--assignee <member>", "only those assigned to this handle or DID, or @me")
    .addOption(limitOption())
    .examples(
      "radial request list --assignee @me",
      'radial request list --goal "$GOAL" --state all',
    )
    .action((options) =>
      list("listRequests", options, () => [
        ID,
        status("state", stateOf),
        text("type", ({ type }) => type),
        person("with", (request) => request.assignee ?? claimants(request)[0]),
        text("for", ({ targetTitle }) => targetTitle),
        CREATED,
        text("why", ({ delay }) => delay?.text),
      ], "No requests match. --state all includes the settled ones.")
    );

  about(
    "request",
    readCommand(
      request,
      "log",
      "Show what its agent did, if that ran here or its operator shares logs in a private space",
    ),
  )
    .option("-f, --follow", "go on until the turn ends")
    .examples('radial request log -f "$REQUEST"')
    .action(async (request, { follow, ...options }) => {
      const signal = interruptSignal();
      const { output, ...scope } = await perform("requestLog", { ...options, request, signal });
      await (await import("../show/log.ts")).printLog(scope, output, { follow, signal });
    });

  about("request", readCommand(request, "show", "Show a request and where it stands"))
    .examples('radial request show "$REQUEST"')
    .action((request, options) => show("showRequest", { ...options, request }, requestPage));
}

function howToWait(id: string): string {
  return `Wait for the result: radial request wait ${id}`;
}

function howToCompare(id: string): string {
  return `See how they are doing: radial artifact compare ${id}`;
}

function states(value: string, previous: RequestState[] = []): RequestState[] {
  const named = commaList(value).flatMap((name) => name === "all" ? REQUEST_STATES : [name]);
  const known = named.filter((name): name is RequestState =>
    REQUEST_STATES.some((state) => state === name)
  );
  if (known.length > 0 && known.length === named.length) return [...previous, ...known];
  throw new InvalidArgumentError(`Allowed choices are ${REQUEST_STATES.join(", ")}, all.`);
}

async function steer(
  request: string,
  words: string[],
  { wait, ...options }: ScopeOptions & { wait?: number; attach?: string[] },
): Promise<void> {
  const body = words.join() === "-" ? await readStdin() : words.join(" ");
  if (!body.trim() && !options.attach) {
    throw new UsageError('say what the agent should know, as in `radial request steer ID "TEXT"`');
  }
  const { output, ...scope } = await perform("steerRequest", { ...options, request, body });
  printRef(output);
  if (wait === undefined && !onTerminal()) return;
  const { untilDelivered, whyMissed } = await import("../delivery.ts");
  progress("Sent. Waiting for the agent's next step");
  const patience = AbortSignal.timeout(wait ?? RECEIPT_WAIT_MS);
  const state = await untilDelivered(scope, output, AbortSignal.any([interruptSignal(), patience]));
  if (state === "delivered") return notice("The agent has your message.");
  if (state === "missed") throw new RadialError(whyMissed(scope.index, output));
  const check = `\`radial message show ${output.id}\` says when it has arrived`;
  if (wait === undefined) return notice(`It waits for the agent; ${check}.`);
  throw new RadialError(`the message is sent, and still waits for the agent; ${check}`);
}

async function wait(
  name: string,
  options: ScopeOptions & { timeout?: number; keepWaiting?: boolean; jetstream?: string },
): Promise<void> {
  const { obstacle, untilSettled } = await import("../../core/operations/waiting.ts");
  const deadline = options.timeout === undefined ? [] : [AbortSignal.timeout(options.timeout)];
  const scope = await openScope(options, name);
  const request = await untilSettled(scope, name, {
    ...options,
    signal: AbortSignal.any([interruptSignal(), ...deadline]),
    onChange: (request) =>
      progress(`Waiting for ${request.type} ${request.id}: ${standing(scope.index, request)}`),
  });
  if (request.state === "done" && request.result) {
    if (onTerminal()) notice(`Done: ${describeRef(scope.index, request.result)}`);
    return printRef(request.result, { request });
  }
  interruptSignal().throwIfAborted();
  throw new RadialError(
    obstacle(scope.index, request) ??
      `timed out with request ${request.id} still ${standing(scope.index, request)}. ` +
        "To wait longer, raise --timeout",
  );
}

function standing(index: SpaceIndex, request: RequestView): string {
  const [claimant] = claimants(request);
  if (claimant) return `running, with ${nameOf(claimant)}`;
  const delay = delayOf({ index, nameOf }, request);
  return delay ? `${request.state}: ${safeLine(delay.text)}` : request.state;
}
