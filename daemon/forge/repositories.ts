import { abortable } from "../../core/abortable.ts";
import { messageOf, RadialError, UnavailableError } from "../../core/errors.ts";
import type { ProjectView } from "../../core/fold/views.ts";
import { checkCommitId } from "../../core/git/branch.ts";
import type { Environment } from "../../core/git/run.ts";
import { type GitUrl, httpsUrlOf, parseGitUrl } from "../../core/git/url.ts";
import { isRecent } from "../../core/recent.ts";
import { sameRepository } from "../git/identity.ts";
import { anonymousRemote, findAnonymously, operatorRemote, type Resolver } from "../git/remote.ts";
import { openSigner, type Signer } from "../git/signer.ts";
import { GitStore, type StoreOptions } from "../git/store.ts";
import { allowCommand, checkConsent, findAllowed, pushRefusalOf } from "./allow.ts";
import { Code } from "./code.ts";
import { addContents, type Source, type Sources } from "./contents.ts";
import type { ForgeDriver, ForgeHost, HostOptions } from "./driver.ts";
import { closePull, editPull } from "./edit.ts";
import type { Repositories, Repository } from "./forge.ts";
import type { Checkout } from "../git/tree.ts";
import { forgeOf, openHost } from "./registry.ts";
import type { AllowedRepository, ForgeSettings } from "./settings.ts";
import { restack, standOn } from "./stacks.ts";
import { beginTurn, type TurnSource } from "./turn.ts";

export const ACCESS_RECHECK_MS = 10 * 60_000;
export const REFUSAL_RECHECK_MS = 30_000;
export const MAX_ANONYMOUS_BYTES = 2 * 2 ** 30;

export interface RepositoriesOptions extends StoreOptions {
  /** Read on every `open`, so a change to `repos` or `forges` needs no restart. */
  settings: ForgeSettings;
  env: Environment;
  agents?: HostOptions["agents"];
  /** Where an anonymous fetch may connect. Default: the host's addresses, if all are public. */
  locate?: Resolver;
}

type Space = Parameters<Repositories["open"]>[0];

interface Access extends TurnSource, Source {
  pushRefusal: string | undefined;
  publishable: boolean;
}

/** Applies `run.repos`: a listed pair gets the operator's access, any other a stranger's. */
export function openRepositories(options: RepositoriesOptions): Repositories {
  const { settings, env, dataDir, agents } = options;
  const store = new GitStore(options);
  const hosts = new Map<string, Promise<ForgeHost>>();
  const drivers = new Map<string, ForgeDriver>();
  const signers = new Map<string, Signer>();
  const checked = new Map<string, { access: Promise<Access>; at: number; lastsMs: number }>();

  async function driverFor(repository: GitUrl): Promise<ForgeDriver> {
    const forge = forgeOf(repository, settings.forges);
    const { credentials } = settings;
    const [hostKey, key] = [JSON.stringify(forge), JSON.stringify([forge, repository.url])];
    if (!hosts.has(hostKey)) {
      hosts.set(hostKey, openHost({ ...forge, credentials, env, dataDir, agents }));
    }
    const host = await hosts.get(hostKey)!;
    if (!drivers.has(key)) drivers.set(key, host(repository));
    return drivers.get(key)!;
  }

  /** Throws without any consent. `publish` alone covers what turns write, and not the code. */
  async function mayPublishCode(space: Space, entry: AllowedRepository): Promise<boolean> {
    try {
      const publish = entry.publish && entry.publishCode;
      await checkConsent({ ...entry, space, publish }, env, store.signal);
      return true;
    } catch (error) {
      if (entry.publish && error instanceof RadialError) return false;
      throw error;
    }
  }

  /** A key is tried until it has signed once, and no more, since it may ask for a touch. */
  async function signingFor({ url, sign: key }: AllowedRepository): Promise<Partial<Access>> {
    if (!key) return {};
    const id = JSON.stringify([url, key]);
    try {
      if (!signers.has(id)) {
        signers.set(id, await openSigner(parseGitUrl(url), { key, env }, store.signal));
      }
      return { signer: signers.get(id) };
    } catch (error) {
      if (error instanceof RadialError) return { pushRefusal: error.message };
      throw error;
    }
  }

  /** The entry's spelling is used, never the member's, who could name another port or scheme. */
  async function listed(space: Space, entry: AllowedRepository): Promise<Access> {
    const repository = parseGitUrl(entry.url);
    const driver = await driverFor(repository);
    const [signing, pushRefusal, publishable] = await Promise.all([
      signingFor(entry),
      pushRefusalOf(driver, entry, store.signal),
      mayPublishCode(space, entry),
    ]);
    const { url } = repository;
    const { firstCommit = "", workflows } = entry;
    const checkIdentity = sameRepository(url, entry.firstCommit);
    checkIdentity();
    const mirror = await store.mirror(
      `operator ${url} ${firstCommit}`,
      async (signal) => (checkIdentity(), (await driverFor(repository)).remote(signal)),
    );
    return {
      url,
      listed: true,
      mirror,
      driver,
      dataDir,
      workflows,
      pushRefusal,
      publishable,
      ...signing,
    };
  }

  async function unlisted(space: Space, repository: GitUrl): Promise<Access> {
    const remedy = `to use your access to it, run \`${allowCommand(space.uri, repository.url)}\``;
    const refusal = `${repository.url} is not in run.repos for this space`;
    const found = await findAnonymously(repository, options, store.signal).catch((error) => {
      if (!(error instanceof RadialError)) throw error;
      const Failure = error instanceof UnavailableError ? UnavailableError : RadialError;
      const reason = messageOf(error).replace(/^could not read \S+ \((.*)\);.*$/, "$1");
      throw new Failure(`${refusal} and cannot be fetched anonymously (${reason}); ${remedy}`);
    });
    const mirror = await store.mirror(
      `anonymous ${httpsUrlOf(found)}`,
      () => anonymousRemote(found, env, options.locate),
      MAX_ANONYMOUS_BYTES,
    );
    const pushRefusal = `${refusal}, so nothing can be pushed to it; ${remedy}`;
    return {
      url: repository.url,
      listed: false,
      mirror,
      dataDir,
      workflows: false,
      pushRefusal,
      publishable: true,
    };
  }

  /** An old answer serves while it is checked again, so no dispatch waits on the check. */
  function accessTo(space: Space, project: Pick<ProjectView, "gitUrl">): Promise<Access> {
    const repository = parseGitUrl(project.gitUrl);
    const entry = findAllowed(settings.repos, space.uri, project.gitUrl);
    const forge = entry && forgeOf(parseGitUrl(entry.url), settings.forges);
    const key = JSON.stringify([space.uri, space.private, entry ?? repository.url, forge]);
    const held = checked.get(key);
    if (held && isRecent(held.at, held.lastsMs)) return held.access;
    const fresh = entry ? listed(space, entry) : unlisted(space, repository);
    const state = {
      access: held?.access.catch(() => fresh) ?? fresh,
      at: Date.now(),
      lastsMs: Infinity,
    };
    checked.set(key, state);
    fresh.then(({ pushRefusal }) => {
      state.access = fresh;
      state.at = Date.now();
      state.lastsMs = entry && pushRefusal ? REFUSAL_RECHECK_MS : ACCESS_RECHECK_MS;
    }, (error) => {
      // An outage says nothing new about what is allowed.
      if (!(error instanceof UnavailableError)) state.access = fresh;
      state.at = Date.now();
      state.lastsMs = REFUSAL_RECHECK_MS;
    });
    return state.access;
  }

  function sourcesFor(space: Space, signal: AbortSignal): Sources {
    return {
      owner: options.owner,
      open: (gitUrl) => abortable(accessTo(space, { gitUrl }), signal),
      async inside(path): Promise<Source> {
        const remote = operatorRemote(parseGitUrl(path), env);
        const mirror = await store.mirror(`inside ${path}`, () => Promise.resolve(remote));
        return { url: path, listed: true, mirror };
      },
    };
  }

  return {
    async open(space, project, signal): Promise<Repository> {
      const access = await abortable(accessTo(space, project), signal);
      const { mirror, driver, pushRefusal } = access;
      const { defaultBranch } = project;
      return {
        pushRefusal,
        mirrorDirectory: mirror.directory,
        // A caller may keep this for days, in which time a public repository can turn private.
        warm: () =>
          void accessTo(space, project).then(
            () => store.checkouts.warm(mirror, defaultBranch),
            () => {},
          ),
        async checkout({ stacked, ...at }, signal): Promise<Checkout> {
          await abortable(accessTo(space, project), signal);
          const ground = stacked && await standOn({ ...access, defaultBranch }, stacked, signal);
          const wanted = { ...at, ...ground?.base, defaultBranch };
          const checkout = await store.checkouts.take(mirror, wanted, signal);
          checkout.notes.push(...ground?.notes ?? []);
          return await addContents(checkout, access, sourcesFor(space, signal), signal);
        },
        async advance(lent, { stacked, ...at }, signal): ReturnType<Repository["advance"]> {
          await abortable(accessTo(space, project), signal);
          if (stacked) return undefined;
          return await store.checkouts.advance(mirror, lent, { ...at, defaultBranch }, signal);
        },
        begin: (site, turn) =>
          turn.role.kind === "code" && pushRefusal !== undefined
            ? Promise.reject(new RadialError(pushRefusal))
            : beginTurn({ ...access, defaultBranch }, site, turn),
        restack: (head, on, signal) => restack({ ...access, defaultBranch }, head, on, signal),
        code: new Code(mirror, defaultBranch),
        comments: async (artifact, signal) => await driver?.comments?.(artifact, signal) ?? [],
        failedLogs: async ({ commit, ...pull }, signal) =>
          commit &&
            await driver?.failedLogs?.({ ...pull, commit: checkCommitId(commit) }, signal) || [],
        closePull: (pull, how, signal) => closePull(access, pull, how, signal),
        retargetPull: (pull, to, signal) => editPull(access, pull, to, signal),
        mayPublishCode: async (signal) =>
          (await abortable(accessTo(space, project), signal)).publishable,
        observe: async (artifact, signal) =>
          await driver?.observe(artifact, { mirror, defaultBranch }, signal),
      };
    },
    close: () => store.close(),
  };
}
