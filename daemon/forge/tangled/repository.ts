import { z } from "zod";
import { RadialError, UnavailableError } from "../../../core/errors.ts";
import type { GitUrl } from "../../../core/git/url.ts";
import type { Home } from "../../../core/home.ts";
import { isDid, isHandle, normalizeActor } from "../../../core/identity/syntax.ts";
import { findRecord, listRecords, type PublicRecord } from "../../../core/pds/records.ts";
import { splitUri } from "../../../core/records/uri.ts";
import type { Bobbin } from "./bobbin.ts";
import { Knot } from "./knot.ts";
import { type Model, ORG, SH } from "./records.ts";

const SITE = "https://tangled.org";
const NAME = /^[\w.~:-]{1,512}$/;

const did = z.string().refine(isDid);
const declaration = z.object({ repo: did });
const manifest = z.object({ declaration: z.object({ owner: did }) });

/** A repository, as its owner and its knot publish it. */
export interface TangledRepository {
  model: Model;
  /** The repository's own DID, which outlives a rename or a change of owner. */
  did: string;
  owner: string;
  knot: Knot;
  /** Where its CI runs: a DID, or a host in `sh.tangled`. */
  spindle?: string;
  /** Its page on the web. */
  page: string;
}

export interface Sources {
  home: Home;
  bobbin: Bobbin;
}

/** What a URL's path names: an owner's repository, or one by its own DID. */
export type Address = { owner: string; name: string } | { did: string };

type Published = Omit<TangledRepository, "page">;

export function addressOf({ url, host, path }: GitUrl): Address {
  const [first, name, ...rest] = decodeURIComponent(path.replace(/%3A(?=\d)/gi, "%253A")).split(
    "/",
  );
  const owner = normalizeActor(first);
  if (name === undefined && isDid(owner)) return { did: owner };
  if (rest.length === 0 && NAME.test(name ?? "") && (isDid(owner) || isHandle(owner))) {
    return { owner, name };
  }
  throw new RadialError(
    `${url} is not a Tangled repository; use https://${host}/alice.example.com/name`,
  );
}

export function pathOf(address: Address): string {
  return "did" in address ? address.did : `${address.owner}/${address.name}`;
}

/** A repository that publishes both models has moved to `org.tangled`, and the other is stale. */
export async function locate(
  url: GitUrl,
  sources: Sources,
  signal: AbortSignal,
): Promise<TangledRepository> {
  const address = addressOf(url);
  const found = "did" in address
    ? await byDid(address.did, sources, signal)
    : await byName(address, sources.home, signal);
  const listed = new URL(url.kind.startsWith("http") ? url.url : `https://${url.host}`);
  // A knot serves git and no pages.
  const site = listed.hostname === new URL(found.knot.origin).hostname
    ? SITE
    : url.kind === "ssh"
    ? `https://${listed.hostname}`
    : listed.origin;
  return { ...found, page: `${site}/${pathOf(address)}` };
}

async function byName(
  address: { owner: string; name: string },
  home: Home,
  signal: AbortSignal,
): Promise<Published> {
  const owner = await home.identities.resolveActor(address.owner, signal);
  const slug = address.name.toLowerCase();
  const declared = await findRecord(home, `at://${owner}/${ORG.declaration}/${slug}`, signal);
  const repo = declaration.safeParse(declared?.value).data?.repo;
  if (repo !== undefined) {
    const current = await onKnot(await Knot.of(repo, signal), signal);
    if (current?.owner === owner) return current;
    if (current) {
      throw new RadialError(
        `${pathOf(address)} names ${repo}, which belongs to ${current.owner}; use its own URL`,
      );
    }
  }
  const records = await listRecords(home, owner, SH.repo, signal);
  const record = records.find(({ uri }) => splitUri(uri).rkey.toLowerCase() === slug) ??
    records.find(({ value }) => String(value.name).toLowerCase() === slug);
  if (record) return fromRecord(record);
  throw new RadialError(
    repo === undefined
      ? `${address.owner} publishes no Tangled repository named ${address.name}; check the URL`
      : `the knot of ${pathOf(address)} has no manifest for it; its operator must upgrade the knot`,
  );
}

async function byDid(
  repo: string,
  { home, bobbin }: Sources,
  signal: AbortSignal,
): Promise<Published> {
  const knot = await Knot.of(repo, signal);
  const current = await onKnot(knot, signal);
  if (current) return current;
  const uri = await bobbin.repoRecord(repo, signal);
  const record = uri === undefined ? undefined : await findRecord(home, uri, signal);
  if (record?.value.repoDid === repo) return { ...fromRecord(record), knot };
  throw new UnavailableError(
    `${bobbin.origin} does not say who owns ${repo}; try later, or use its owner/name URL`,
  );
}

async function onKnot(knot: Knot, signal: AbortSignal): Promise<Published | undefined> {
  const record = await knot.get(ORG.manifest, "self", signal);
  const owner = manifest.safeParse(record?.value).data?.declaration.owner;
  if (owner === undefined) return undefined;
  return { model: "org.tangled", did: knot.repo, owner, knot, spindle: spindleIn(record!.value) };
}

function spindleIn({ spindle }: Record<string, unknown>): string | undefined {
  return typeof spindle === "string" && spindle !== "" ? spindle : undefined;
}

function fromRecord({ uri, value }: PublicRecord): Published {
  const repo = did.safeParse(value.repoDid).data;
  const host = String(value.knot);
  const knot = URL.parse(/^https?:\/\//.test(host) ? host : `https://${host}`);
  if (repo === undefined || typeof value.knot !== "string" || knot === null) {
    throw new RadialError(`${uri} lacks a repoDid or a knot; its owner must upgrade the knot`);
  }
  const owner = splitUri(uri).did;
  return {
    model: "sh.tangled",
    did: repo,
    owner,
    knot: new Knot(knot.origin, repo),
    spindle: spindleIn(value),
  };
}
