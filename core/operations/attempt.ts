import { RadialError } from "../errors.ts";
import { attemptsIn } from "../fold/attempts.ts";
import type { RequestView } from "../fold/views.ts";
import { namesOnly } from "../names.ts";
import type { SpaceIndex } from "../replica/index.ts";
import { readArtifact, readRequest } from "./resolve.ts";

/** The first request of the attempt that a request or an artifact belongs to. */
export function readAttempt(index: SpaceIndex, text: string): RequestView {
  const { id, target, attempt } = namesOnly(index, "artifactRequest", text)
    ? readRequest(index, text)
    : readArtifact(index, text);
  if (attempt) {
    return attemptsIn(index.target(target)!, attempt.contest)
      .find((it) => it.attempt!.number === attempt.number)!;
  }
  throw new RadialError(`${id} is not one of several attempts; ask for some with --attempts`);
}
