// What a revision is given besides its own request and the version before it.
import { canJoin } from "../../core/fold/feedback.ts";
import type { ArtifactView, RequestView } from "../../core/fold/views.ts";
import type { Ref } from "../../core/records/types.ts";
import type { SpaceIndex } from "../../core/replica/index.ts";

export interface Revision {
  /** Open reviews of versions before the one that is being revised. */
  carried: ArtifactView["carried"];
  /** Other open requests for the same revision, which its result will settle too. */
  joined: RequestView[];
  /** The inputs that have changed: what the previous version was made from, and what this one is. */
  replaced: { was: ArtifactView; now: ArtifactView }[];
  inUnit(ref: Ref): boolean;
}

export function revisionOf(index: SpaceIndex, request: RequestView): Revision {
  const previous = request.revises && index.artifact(request.revises.uri);
  if (!previous) return { carried: [], joined: [], replaced: [], inUnit: () => false };
  const inUnit = ({ uri }: Ref): boolean => index.artifact(uri)?.unit === previous.unit;
  const others = (refs: Ref[]): ArtifactView[] =>
    refs.flatMap((ref) => inUnit(ref) ? [] : index.artifact(ref.uri) ?? []);
  const before = others(previous.inputs);
  return {
    carried: previous.carried,
    // One that is being steered has a conversation of its own.
    joined: index.target(request.target)!.requests.filter((other) =>
      other.uri !== request.uri && other.state === "open" && !other.deliveries &&
      canJoin(other, request, inUnit)
    ),
    replaced: others(request.inputs).flatMap((now) => {
      const was = before.find(({ unit, uri }) => unit === now.unit && uri !== now.uri);
      return was ? [{ was, now }] : [];
    }),
    inUnit,
  };
}
