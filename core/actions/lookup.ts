// Finds what an action's input names, or says why it cannot be used.
import { RadialError } from "../errors.ts";
import type * as views from "../fold/views.ts";
import type { Locator } from "../records/ref.ts";
import type { Ref } from "../records/types.ts";
import type { SpaceIndex } from "../replica/index.ts";

function unknown(noun: string, uri: string): RadialError {
  return new RadialError(
    `${uri} is no ${noun} of this space; check the reference, or see \`radial space doctor\``,
  );
}

function current<View extends Ref>(noun: string, { uri, cid }: Locator, view?: View): View {
  if (!view) throw unknown(noun, uri);
  if (cid === undefined || cid === view.cid) return view;
  throw new RadialError(`the ${noun} ${uri} is no longer at that version; read it again`);
}

export function findTarget(index: SpaceIndex, uri: string): views.TargetView {
  const target = index.target(uri);
  if (!target) throw unknown("goal or project", uri);
  return target;
}

export function findGoal(index: SpaceIndex, uri: string): views.GoalView {
  return current("goal", { uri }, index.target(uri)?.goal);
}

export function findProject(index: SpaceIndex, uri: string): views.ProjectView {
  return current("project", { uri }, index.project(uri));
}

export function findRequest(index: SpaceIndex, locator: Locator): views.RequestView {
  return current("request", locator, index.request(locator.uri));
}

export function findArtifact(index: SpaceIndex, locator: Locator): views.ArtifactView {
  return current("artifact", locator, index.artifact(locator.uri));
}

export function findMessage(index: SpaceIndex, locator: Locator): views.MessageView {
  return current("message", locator, index.message(locator.uri));
}

export function findType(index: SpaceIndex, name: string): views.TypeView {
  const type = index.type(name);
  if (type) return type;
  const known = [...index.space().types.map((each) => each.name), "review", "answer"];
  throw new RadialError(`this space has no type "${name}"; use one of ${known.join(", ")}`);
}

/** The one goal or project that all of the given ones are. */
export function sameTarget(...targets: (string | undefined)[]): string {
  const [target, other] = new Set(targets.filter((uri) => uri !== undefined));
  if (target === undefined) {
    throw new RadialError("no goal or project was named; give one to write under");
  }
  if (other === undefined) return target;
  throw new RadialError(`those records belong to both ${target} and ${other}; keep to one`);
}
