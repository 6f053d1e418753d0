// Settles which space a command works in and as whom, and brings that space up to date.
import process from "node:process";
import type { ActionContext } from "../core/actions/write.ts";
import type { Actor, SyncReport } from "../core/bus.ts";
import { afterwards } from "../core/command/afterwards.ts";
import { notice, progress } from "../core/command/output.ts";
import { dataDirectory } from "../core/data-dir.ts";
import { RadialError, UsageError } from "../core/errors.ts";
import { namer } from "../core/identity/naming.ts";
import { heldSpaces, listed, looksLikeRef, spaceNamed } from "../core/names.ts";
import type { Context } from "../core/operations/operation.ts";
import { parseRef } from "../core/records/ref.ts";
import type { SpaceIndex } from "../core/replica/index.ts";
import type { Replica } from "../core/replica/replica.ts";
import { Workspace } from "../core/workspace.ts";
import { defaultSpace } from "./default-space.ts";

const HANDLE_WAIT_MS = 10_000;

export const UNSENT: string = "Saved here, but no other member's machine has it yet. " +
  "Radial sends it when it next reaches one.";

export interface ScopeOptions {
  space?: string;
  profile?: string;
  offline?: boolean;
  signal?: AbortSignal;
}

/** An operation's context on this machine. */
export interface Scope extends Context, Pick<ActionContext, "localBase" | "localFolder"> {
  workspace: Workspace;
  replica: Replica;
  /** The members that the sync could not read. */
  failures: SyncReport["failures"];
  /** A first sync has yet to store the older goals. */
  partial?: boolean;
}

export type WritingScope = Scope & ActionContext;

export interface SpaceRow {
  uri: string;
  id: string;
  name: string;
  founder: string;
  private: boolean;
  default: boolean;
}

let opened: Workspace | undefined;
let latest: SpaceIndex | undefined;

/** The space that this command works in, once it has opened one. */
export function lastIndex(): SpaceIndex | undefined {
  return latest;
}

export function openWorkspace(): Workspace {
  if (opened) return opened;
  const workspace = opened = new Workspace(dataDirectory());
  afterwards(async () => {
    if (!await workspace.deliver()) notice(UNSENT);
    await workspace.close();
  });
  return workspace;
}

/** The profile that the flag or the variable names. Absent, the default one applies. */
export function profileName({ profile }: ScopeOptions): string | undefined {
  return profile ?? (process.env.RADIAL_PROFILE || undefined);
}

/** `names` are the command's arguments that may be refs. If any is, it decides the space. */
export async function chooseSpace(
  workspace: Workspace,
  options: ScopeOptions,
  ...names: (string | undefined)[]
): Promise<string> {
  const uris = names.flatMap((name) => name && looksLikeRef(name) ? [parseRef(name).uri] : []);
  if (options.space !== undefined) return await spaceNamed(workspace, options.space);
  if (uris.length > 0) return await workspace.locate(uris, options);
  if (process.env.RADIAL_SPACE) return await spaceNamed(workspace, process.env.RADIAL_SPACE);
  const usual = usualSpace(workspace) ?? await checkoutSpace(workspace);
  if (usual !== undefined) return usual;
  const held = await heldSpaces(workspace);
  const served = held.length === 0 && await serviceSpace(workspace);
  if (served) return served;
  throw held.length === 0
    ? new RadialError(
      "there is no space on this machine; run `radiald up` in a checkout, `radial join` with an invitation, `radial space create` or `radial space join`",
    )
    : new UsageError(
      `several spaces are held here; give --space, or run \`radial space use\`, with one of ${
        listed(held)
      }`,
    );
}

function usualSpace(workspace: Workspace): string | undefined {
  const held = workspace.spaces().map(({ uri }) => uri);
  const chosen = defaultSpace();
  return held.find((uri) => uri === chosen) ?? (held.length === 1 ? held[0] : undefined);
}

/** The space that `radiald up` made for the checkout that the command is run in. */
async function checkoutSpace(workspace: Workspace): Promise<string | undefined> {
  const { ownSpaces, placeOf } = await import("../core/checkout-space.ts");
  const own = await ownSpaces(workspace);
  if (own.length === 0) return undefined;
  const root = await (await import("./working-copy.ts")).askGit("rev-parse", "--show-toplevel");
  return root && placeOf(own, root)?.space.uri;
}

/** Where a member of the `radial` group starts. A private space would need a ticket. */
async function serviceSpace({ directory }: Workspace): Promise<string | undefined> {
  const daemon = new (await import("../core/control/client.ts")).ControlClient(directory);
  if (!await daemon.running()) return undefined;
  return (await daemon.status()).spaces.find((space) => !space.private)?.uri;
}

/** In a space that a key of this machine founded, that key acts unless the default profile can. */
function standIn({ profiles }: Workspace, index: SpaceIndex): string | undefined {
  const { founder } = index.space();
  if (!founder.startsWith("did:key:")) return undefined;
  const usual = profiles.defaultName();
  if (usual !== undefined && index.member(profiles.actor(usual).did)) return undefined;
  return profiles.list().find(({ did }) => did === founder)?.name;
}

export async function listSpaces(): Promise<SpaceRow[]> {
  const workspace = openWorkspace();
  const usual = usualSpace(workspace);
  return (await heldSpaces(workspace)).map(({ uri, id, name, founder }) => (
    { uri, id, name, founder, private: workspace.isPrivate(uri), default: uri === usual }
  ));
}

export function openScope(options: ScopeOptions, ...names: (string | undefined)[]): Promise<Scope> {
  return open(options, names);
}

/** A `writer` is not warned that their own PDS is down, since their write will say so. */
async function open(
  options: ScopeOptions,
  names: (string | undefined)[],
  writer?: string,
): Promise<Scope> {
  const workspace = openWorkspace();
  const { profiles, identities } = workspace;
  const profile = profileName(options);
  if (profile !== undefined) profiles.get(profile);
  const uri = await chooseSpace(workspace, options, ...names);
  const failures = options.offline
    ? []
    : await (await import("./sync.ts")).syncSpace(workspace, uri, options.signal);
  const replica = await workspace.replica(uri);
  const nameOf = namer(workspace, replica.index);
  for (const failure of failures) {
    if (failure.did !== writer) notice(describeFailure({ nameOf }, failure));
  }
  latest = replica.index;
  const me = (): Actor => profiles.actor(profile ?? standIn(workspace, replica.index));
  const viewer = (): string | undefined =>
    (profile ?? profiles.defaultName()) === undefined ? undefined : me().did;
  const { offline, signal } = options;
  return {
    workspace,
    replica,
    failures,
    index: replica.index,
    isPrivate: workspace.isPrivate(uri),
    offline,
    signal,
    me,
    viewer,
    openBus: () => workspace.bus(uri),
    identities,
    nameOf,
    learnNames: (dids) => identities.learnHandles(dids, AbortSignal.timeout(HANDLE_WAIT_MS)),
    fetchRecord: async ({ uri, cid }) =>
      (await import("../core/pds/records.ts")).fetchRecord(workspace, uri, { cid, signal }),
    publish: async (record) =>
      (await (await import("../core/pds/write.ts")).writePublic(workspace, me(), [record]))[0],
    warn: notice,
    progress,
    readForge: async (kind, repository) =>
      (await import("../core/forge/reader.ts")).readForge(kind, repository, process.env, signal),
    async localLog(query, agent): ReturnType<NonNullable<Context["localLog"]>> {
      if (agent && !profiles.list().some(({ did }) => did === agent)) return undefined;
      const { readRequestLog } = await import("../core/control/request-log.ts");
      return await readRequestLog(workspace.directory, uri, query);
    },
    localBase: async (...where) => (await import("../core/git/local.ts")).localBase(...where),
    localFile: async (...where) => (await import("../core/git/local-file.ts")).localFile(...where),
    localFolder: async (gitUrl) => (await import("./folder.ts")).localFolder(gitUrl),
  };
}

export async function openForWriting(
  options: ScopeOptions,
  ...names: (string | undefined)[]
): Promise<WritingScope> {
  const actor = openWorkspace().profiles.actor(profileName(options));
  const scope = await open(options, names, actor.did);
  return { ...scope, actor: scope.me(), bus: await scope.openBus() };
}

export function describeFailure(
  { nameOf }: Pick<Scope, "nameOf">,
  { did, reason }: Scope["failures"][number],
): string {
  return `Could not read ${nameOf(did)}, so their records may be out of date: ${reason}`;
}
