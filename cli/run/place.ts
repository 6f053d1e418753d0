import { isAbsolute } from "node:path";
import process from "node:process";
import { notReplaced, ownSpaces, type Place, placeOf } from "../../core/checkout-space.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import { currentCheckout } from "../../core/git/checkout.ts";
import { heldSpaces, listed, projectNamed } from "../../core/names.ts";
import { defaultSpace } from "../default-space.ts";
import { openScope, openWorkspace, type ScopeOptions } from "../scope.ts";
import { askGit, identityOf, remotes } from "../working-copy.ts";

/** The project that was named, else the one `radiald up` made here, else a remote's. */
export async function findPlace(options: ScopeOptions & { project?: string }): Promise<Place> {
  if ((options.project ?? options.space ?? (process.env.RADIAL_SPACE || undefined)) !== undefined) {
    const { index } = await openScope(options, options.project);
    const space = index.space();
    const here = options.project === undefined && space.projects.length > 1
      ? await clonedFrom([space], (await currentCheckout()).root)
      : [];
    return here.length === 1 ? here[0] : { space, project: projectNamed(index, options.project) };
  }
  const workspace = openWorkspace();
  const checkout = await currentCheckout().catch(async (error) => {
    const elsewhere = await onlyPlaceElsewhere();
    if (elsewhere && await askGit("rev-parse", "--git-dir") === undefined) return elsewhere;
    throw error;
  });
  if ("project" in checkout) return checkout;
  const { root } = checkout;
  const own = placeOf(await ownSpaces(workspace), root);
  if (own) return own;
  const shared = await clonedFrom(await heldSpaces(workspace), root);
  const usual = shared.filter(({ space }) => space.uri === defaultSpace());
  const places = usual.length > 0 ? usual : shared;
  if (places.length === 1) return places[0];
  throw places.length === 0
    ? new RadialError(
      `no project is set up for ${root}; run \`radiald up\` there, or name one with --project`,
    )
    : new UsageError(
      "several projects have this repository; choose with --space and --project: " +
        `${
          listed(
            places.map(({ space, project }) => ({
              ...project,
              name: `${space.name}/${project.name}`,
            })),
          )
        }`,
    );
}

/** Someone who has just joined has no working copy of the project, and needs none to ask for work. */
async function onlyPlaceElsewhere(): Promise<Place | undefined> {
  const space = (await heldSpaces(openWorkspace())).find(({ uri }) => uri === defaultSpace());
  const [project, other] = space?.projects ?? [];
  const joined = space?.private && project && !other && !isOwn(project);
  return joined ? { space, project } : undefined;
}

function isOwn({ author }: Place["project"]): boolean {
  return openWorkspace().profiles.list().some(({ did }) => did === author);
}

async function clonedFrom(spaces: Place["space"][], root: string): Promise<Place[]> {
  const known = [root, ...(await remotes()).values()].flatMap((url) => identityOf(url, root) ?? []);
  const places = spaces.flatMap((space) =>
    space.projects.filter((project) =>
      known.includes(identityOf(project.gitUrl, root) ?? "") ||
      // Its path means nothing here, so its first commit says whether this is a copy.
      (isAbsolute(project.gitUrl) && !isOwn(project) && project.firstCommit !== undefined)
    )
      .map((project) => ({ space, project }))
  );
  return notReplaced(places, root);
}
