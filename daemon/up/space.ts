// Each step first looks for its own result, so a start that was cut short is finished by the next.
import { basename } from "node:path";
import { addMember } from "../../core/actions/member.ts";
import { nameLike, nameMember } from "../../core/actions/name.ts";
import { createProject } from "../../core/actions/project.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { Actor } from "../../core/bus.ts";
import { ownSpaces, type Place, placeOf } from "../../core/checkout-space.ts";
import { firstCommitOf, isRepository } from "../../core/git/local.ts";
import { isDidKey } from "../../core/identity/did-key.ts";
import { ensureLocalIdentity } from "../../core/identity/local.ts";
import { usualName } from "../../core/identity/usual-name.ts";
import { createPrivateSpace } from "../../core/private/create.ts";
import { readPins } from "../../core/private/pins.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { ConfigFile } from "../config/file.ts";
import { findAllowed } from "../forge/allow.ts";
import { findEnvironment, type Found } from "./environment.ts";

const PERSON_PROFILE = "me";
const MAX_NAME_LENGTH = 60;

export interface Settled extends Place {
  /** The checkout had its space before. */
  resumed: boolean;
  environment: Found;
}

/**
 * Gives a checkout a private space of its own, so that an invitation to one repository opens no
 * other, and lists both in the configuration.
 */
export async function settleSpace(
  workspace: Workspace,
  file: ConfigFile,
  root: string,
): Promise<Settled> {
  const identities = Object.entries(file.config.profiles)
    .map(([name, { identity = name }]) => identity);
  const own = await ownSpaces(workspace);
  const { privateSpaces, repos } = file.config.run;
  const firstCommit = await firstCommitOf(root);
  const found = placeOf(own, root);
  // A project of the first release names no commit, and its entry does from its next start on.
  const allowed = found && findAllowed(repos, found.space.uri, root)?.firstCommit;
  const known = isRepository(root, allowed) ? found : undefined;
  const actor = await findPerson(workspace, identities, known?.space.founder);
  const name = basename(root).trim().slice(0, MAX_NAME_LENGTH).toWellFormed() || "checkout";
  const description = `Work on ${root}`;

  const unfinished = own.find((space) =>
    space.founder === actor.did && space.projects.length === 0 &&
    // One that has pins but no record has lost its replica, and is waiting for an archive.
    (space.description === description || !readPins(workspace.directory, space.uri)?.genesis)
  );
  const uri = (known?.space ?? unfinished)?.uri ?? newSpaceUri(actor.did);
  if (!workspace.holds(uri)) await createPrivateSpace(workspace, actor, uri);
  const context = { bus: await workspace.bus(uri), actor };
  const { index } = context.bus.replica;
  if (index.space().cid === undefined) {
    const taken = own.map((space) => space.name.toLowerCase());
    await createSpace(context, { name: freeName(name, taken), description, private: true });
  }
  if (!known) await createProject(context, { name, gitUrl: root, firstCommit });
  const person = index.space().names[actor.did] ?? await usualName();
  const christen = async (did: string, name: string): Promise<unknown> =>
    isDidKey(did) && !index.space().names[did] && await nameMember(context, { did, name });
  await christen(actor.did, person);
  for (const identity of identities) {
    const { did } = await ensureLocalIdentity(workspace.directory, identity);
    if (!index.member(did)) await addMember(context, { did, kind: "agent", role: "member" });
    await christen(did, nameLike(`${person.split(" ")[0]}'s ${identity}`)!);
  }

  if (!privateSpaces.includes(uri)) file.set(["run", "privateSpaces", privateSpaces.length], uri);
  const entry = findAllowed(repos, uri, root);
  if (!entry) {
    file.set(["run", "repos", repos.length], {
      space: uri,
      url: root,
      firstCommit,
      devcontainer: true,
    });
  } else if (!entry.firstCommit) {
    file.set(["run", "repos", repos.indexOf(entry), "firstCommit"], firstCommit);
  }
  // The checkout is the operator's own, so its devcontainer is used unless they have said otherwise.
  if (entry && entry.devcontainer === undefined) {
    file.set(["run", "repos", repos.indexOf(entry), "devcontainer"], true);
  }
  const place = placeOf([index.space()], root)!;
  const environment = await findEnvironment(context, place.project, { root, isNew: !known });
  return { ...place, environment, resumed: known !== undefined };
}

/** Never an atproto account, which would announce the space on its PDS. */
async function findPerson(
  { profiles, directory }: Workspace,
  agents: string[],
  founder?: string,
): Promise<Actor> {
  const keys = profiles.list().filter(({ kind, name }) => kind === "key" && !agents.includes(name));
  const key = keys.find(({ did }) => did === founder) ??
    keys.find(({ name }) => name === profiles.defaultName()) ??
    keys.find(({ name }) => name === PERSON_PROFILE);
  const name = key?.name ?? freeName(PERSON_PROFILE, [...profiles.names(), ...agents]);
  return await ensureLocalIdentity(directory, name);
}

function freeName(name: string, taken: string[]): string {
  for (let count = 1;; count++) {
    const candidate = count === 1 ? name : `${name}-${count}`;
    if (!taken.includes(candidate.toLowerCase())) return candidate;
  }
}
