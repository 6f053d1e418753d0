import { shortId } from "../../../core/records/id.ts";
import { kindOf } from "../../../core/records/uri.ts";
import type { SpaceIndex } from "../../../core/replica/index.ts";

/** The path, within its space, of the page that shows a record. */
export function placeOf(index: SpaceIndex, uri: string): string | undefined {
  const target = index.targetOf(uri);
  if (!target) return undefined;
  const page = `/${target.goal ? "goals" : "projects"}/${shortId(target.uri)}`;
  const shown = index.review(uri)?.subject.uri ?? uri;
  const kind = kindOf(shown);
  return kind === "artifact" || kind === "message" ? `${page}?${kind}=${shortId(shown)}` : page;
}
