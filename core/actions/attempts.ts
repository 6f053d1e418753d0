import { RadialError, UsageError } from "../errors.ts";
import { attemptsIn } from "../fold/attempts.ts";
import { isBuiltInTurn, isUnsettled } from "../fold/rules.ts";
import type { Choice } from "../fold/views.ts";
import { derivedKey } from "../records/id.ts";
import { nextTid } from "../records/tid.ts";
import type { Ref } from "../records/types.ts";
import { recordUri } from "../records/uri.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { typeName } from "./fields.ts";
import { findArtifact, findRequest, findTarget, findType } from "./lookup.ts";
import { createRequest, draftRequest, type RequestInput } from "./request.ts";
import {
  type ActionContext,
  draft,
  indexOf,
  now,
  placement,
  requireOwner,
  write,
} from "./write.ts";

export const MAX_ATTEMPTS = 8;

/** Each attempt's choice. A field may list several names, which the attempts take in turn. */
export function dealChoices(attempts: number | undefined, choice: Choice = {}): Choice[] {
  if (attempts === undefined) return [choice];
  if (attempts > MAX_ATTEMPTS) {
    throw new UsageError(`${attempts} attempts are too many; ask for at most ${MAX_ATTEMPTS}`);
  }
  const dealt = (field: keyof Choice, at: number): string | undefined => {
    const names = choice[field]?.split(",") ?? [];
    if (names.length <= attempts) return names[at % names.length]?.trim() || undefined;
    throw new UsageError(
      `${names.length} ${field}s are named, so some would not be tried; give --attempts ${names.length}`,
    );
  };
  return Array.from({ length: attempts }, (_, at) => (
    { profile: dealt("profile", at), model: dealt("model", at), effort: dealt("effort", at) }
  ));
}

/** Attempts must be units of their own, or each would start from the one before it. */
export function checkContest(index: SpaceIndex, input: RequestInput): void {
  const type = typeName(input.type);
  const reason = isBuiltInTurn(type)
    ? `a request for ${type === "answer" ? "an answer" : "a review"} yields nothing to pick`
    : findType(index, type).lifecycle === "living"
    ? `there is only ever one ${type}`
    : input.basedOn?.some((locator) => findArtifact(index, locator).type === type) &&
      `work that is based on another ${type} revises it`;
  if (reason) throw new RadialError(`${reason}; leave out --attempts`);
}

/** Files a request, or that many rivals in one write. Returns the first, which names them all. */
export async function createAttempts(
  context: ActionContext,
  { attempts, ...input }: RequestInput & { attempts?: number },
): Promise<Ref> {
  const choices = dealChoices(attempts, input.choice);
  if (choices.length === 1) return await createRequest(context, { ...input, choice: choices[0] });
  checkContest(indexOf(context), input);
  const keys = choices.map(() => nextTid());
  const contest = recordUri(context.actor.did, "artifactRequest", keys[0]);
  const drafts = [];
  for (const [at, choice] of choices.entries()) {
    // A daemon of the first release knows of no pick, and would start an attempt that has lost.
    const attempt = { ...input, choice, contest, guarded: true };
    drafts.push(await draftRequest(context, attempt, keys[at]));
  }
  return await write(context, ...drafts);
}

/** `request` is an attempt's first request. Picking it again changes nothing. */
export async function pickAttempt(
  context: ActionContext,
  input: { request: string },
): Promise<Ref> {
  const index = indexOf(context);
  const { uri, id, author, target, attempt, result } = findRequest(index, { uri: input.request });
  if (!attempt) throw new RadialError(`request ${id} has no rival attempts, so needs no picking`);
  requireOwner(index, context.actor, author, "pick an attempt");
  const view = findTarget(index, target);
  if (attempt.outcome === "lost") {
    const picked = attemptsIn(view, attempt.contest).find((it) => it.attempt!.outcome === "picked");
    throw new RadialError(
      `attempt ${picked?.attempt?.number} was picked already, and that is final; ` +
        "make a new request to go another way",
    );
  }
  if (!result) {
    throw new RadialError(
      `attempt ${attempt.number} has delivered nothing; wait for it, or pick another`,
    );
  }
  const placed = { ...placement(index, target), createdAt: now() };
  // A daemon that does not read picks still stops for a retraction.
  const retractions = view.requests.filter((other) =>
    other.attempt?.contest === attempt.contest && other.attempt.number !== attempt.number &&
    other.uri === other.unit && isUnsettled(other)
  ).map((other) => draft("retractRequest", { ...placed, request: other.uri }));
  const pick = draft("pickAttempt", { ...placed, request: uri }, { rkey: derivedKey(uri) });
  return await write(context, pick, ...retractions);
}
