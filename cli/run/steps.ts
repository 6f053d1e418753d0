// The ways in which `radial run` comes by a request. Each returns its URI.
import { checkContest, createAttempts, dealChoices } from "../../core/actions/attempts.ts";
import { checkNamedBase } from "../../core/actions/base.ts";
import { choose } from "../../core/actions/choice.ts";
import { withFixUps } from "../../core/actions/fix-ups.ts";
import { createGoal } from "../../core/actions/goal.ts";
import { postMessage } from "../../core/actions/message.ts";
import { reviseArtifact } from "../../core/actions/request.ts";
import { postReview } from "../../core/actions/review.ts";
import { describeChoice } from "../../core/claims/rank.ts";
import { notice } from "../../core/command/output.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import { commentsOn } from "../../core/fold/comments.ts";
import { isUnsettled } from "../../core/fold/rules.ts";
import { needsRevision } from "../../core/fold/standing.ts";
import type { ArtifactView, Choice, ProjectView } from "../../core/fold/views.ts";
import { tryGit } from "../../core/git/run.ts";
import { entryNamed, typeNamed } from "../../core/names.ts";
import { readArtifact } from "../../core/operations/resolve.ts";
import { titleFrom } from "../../core/text/title.ts";
import type { WritingScope } from "../scope.ts";

export interface Asked {
  /** Empty if none was given. */
  text: string;
  base?: string;
  choice: Choice;
  fixUp?: number;
  attempts?: number;
}

/** Before a step's first write, so that a refusal leaves nothing behind. */
async function check(
  scope: WritingScope,
  project: string,
  type: string,
  asked: Asked,
): Promise<void> {
  const usual = [undefined, scope.index.project(project)!.defaultBranch].includes(
    asked.base?.trim(),
  );
  const choices = dealChoices(asked.attempts, asked.choice);
  for (const choice of choices) {
    choose(scope.index.space().agents, { ...choice, type, base: usual ? undefined : "named" });
  }
  if (choices.length > 1) checkContest(scope.index, { type });
  withFixUps(scope.index, project, { type, fixUp: asked.fixUp });
  await checkNamedBase(scope, project, asked.base);
}

/** Files a goal and its first request. A type that belongs to the project needs no goal. */
export async function ask(
  scope: WritingScope,
  project: ProjectView,
  asked: Asked & { type: string },
): Promise<string> {
  const { type: name, text, ...terms } = asked;
  const wanted = name.trim().toLowerCase();
  if (wanted === "review") {
    throw new UsageError("a review needs a subject; use `radial request create --type review`");
  }
  const type = wanted === "answer" ? undefined : typeNamed(scope.index, wanted);
  const request = { ...terms, type: type?.name ?? wanted, target: project.uri, body: text };
  const [url] = /^https?:\/\/\S+/i.exec(text) ?? [];
  if (url && type?.scope !== "project") {
    await check(scope, project.uri, request.type, asked);
    const target = await (await import("./issue.ts")).goalOfIssue(scope, project, url);
    if (target) {
      return await askOnce(scope, { ...request, target, body: text.slice(url.length).trim() });
    }
  }
  if (type?.scope !== "goal") return (await createAttempts(scope, request)).uri;
  await check(scope, project.uri, type.name, asked);
  const title = titleFrom(text);
  const body = title === text ? "" : text;
  const goal = await createGoal(scope, { project: project.uri, title, body });
  return (await createAttempts(scope, { ...terms, type: type.name, target: goal.uri })).uri;
}

/** Run again for the same issue, it goes back to the request that is under way. */
async function askOnce(
  scope: WritingScope,
  wanted: Parameters<typeof createAttempts>[1],
): Promise<string> {
  const earlier = scope.index.target(wanted.target!)!.requests.findLast((request) =>
    isUnsettled(request) && request.type === wanted.type && request.body === wanted.body
  );
  if (earlier) notice(`This issue already has the ${earlier.type} request ${earlier.id}.`);
  return (earlier ?? await createAttempts(scope, wanted)).uri;
}

/** Run twice, it finds the request that it made the first time. */
export async function implement(
  scope: WritingScope,
  name: string,
  asked: Asked,
): Promise<string> {
  const { text, ...terms } = asked;
  const { base, choice, attempts = 1 } = terms;
  const plan = latest(scope, name);
  if (scope.index.type(plan.type)?.producesCode || plan.goal === undefined) {
    throw new UsageError(`${plan.id} is not a goal's plan; change it with --revise`);
  }
  await check(scope, plan.project, "implementation", asked);
  const earlier = scope.index.target(plan.target)?.requests.findLast((request) =>
    request.type === "implementation" && request.inputs.some(({ uri }) => uri === plan.uri) &&
    (isUnsettled(request) || request.state === "done") && request.attempt?.outcome !== "lost" &&
    request.base === (base?.trim() ?? request.base)
  );
  const alike = attempts > 1
    ? earlier?.attempt?.of === attempts && !earlier.attempt.outcome
    : [describeChoice(earlier ?? {}), ""].includes(describeChoice(choice));
  if (earlier && !text && alike) {
    notice(`This ${plan.type} already has the implementation request ${earlier.id}.`);
    return earlier.uri;
  }
  const { name: type } = typeNamed(scope.index, "implementation");
  const verdict = plan.reviews.findLast(({ author }) => author === scope.actor.did)?.verdict;
  if (verdict !== "approve") {
    await postReview(scope, { subject: plan, verdict: "approve" });
    notice(`Approved ${plan.type} ${plan.id}.`);
  }
  const request = { ...terms, type, target: plan.target, basedOn: [plan], body: text };
  return (await createAttempts(scope, request)).uri;
}

export async function revise(
  scope: WritingScope,
  name: string,
  asked: Asked,
): Promise<string> {
  const { text, base, choice, fixUp } = asked;
  const artifact = latest(scope, name);
  if (typeNamed(scope.index, artifact.type).lifecycle === "append-only") {
    throw new RadialError(`a ${artifact.type} is append-only; ask for a new one with --type`);
  }
  await check(scope, artifact.project, artifact.type, asked);
  await requireBranchFree(scope.index.project(artifact.project)!, artifact);
  if (text !== undefined) {
    await postReview(scope, { subject: artifact, verdict: "request_changes", body: text });
  } else if (!needsRevision(artifact) && !hasComments(scope, artifact)) {
    throw new UsageError(
      `say what you want, as in \`radial run --revise ${name} "what to change"\``,
    );
  }
  return (await reviseArtifact(scope, { artifact, base, choice, fixUp })).uri;
}

function hasComments({ index }: WritingScope, { uri, target, carried }: ArtifactView): boolean {
  const comments = commentsOn(index.unit(uri)!, index.target(target)!.messages);
  return carried.length > 0 || comments.some(({ artifact }) => artifact === uri);
}

/** Git refuses a push to a branch that is checked out, which the agent would learn only at the end. */
async function requireBranchFree({ gitUrl }: ProjectView, { branch }: ArtifactView): Promise<void> {
  if (branch === undefined || !gitUrl.startsWith("/")) return;
  const { stdout } = await tryGit(["-C", gitUrl, "worktree", "list", "--porcelain"]);
  if (!stdout.split("\n").includes(`branch refs/heads/${branch}`)) return;
  throw new RadialError(
    `the agent cannot update ${branch} while you have it checked out; leave it with \`git switch -\``,
  );
}

export async function reply(scope: WritingScope, name: string, text: string): Promise<string> {
  const { index } = scope;
  const question = entryNamed(index, "message", name, (uri) => index.message(uri));
  if (question.re === undefined || !question.flags.includes("unanswered")) {
    throw new RadialError(
      `no request waits on message ${question.id}; reply with \`radial message post --parent\``,
    );
  }
  await postMessage(scope, { parent: question, body: text });
  return question.re.uri;
}

/** A verdict must be on the version that the person named, and that the work goes on from. */
function latest({ index }: WritingScope, name: string): ArtifactView {
  const artifact = readArtifact(index, name);
  if (artifact.ended) {
    throw new RadialError(
      `the goal of ${artifact.id} has ended; \`radial goal reopen\` resumes it`,
    );
  }
  if (artifact.attempt?.outcome === "lost") {
    throw new RadialError(`another attempt than ${artifact.id} was picked; name that one`);
  }
  if (artifact.head) return artifact;
  const head = index.unit(artifact.uri)!.versions.at(-1)!;
  throw new RadialError(
    `${artifact.id} is not the latest version of this ${artifact.type}; name ${head.id}, ` +
      `which \`radial artifact show ${head.id}\` prints`,
  );
}
