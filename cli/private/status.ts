import { notice, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { messageOf } from "../../core/errors.ts";
import type { Home } from "../../core/home.ts";
import { privateSpaces } from "../../core/private/pins.ts";
import { PrivateSpace } from "../../core/private/space.ts";
import { statusOf } from "../../core/private/status.ts";
import { collectionOf } from "../../core/records/uri.ts";
import { openWorkspace, profileName, type ScopeOptions } from "../scope.ts";
import { heading, item, page, section, text } from "../show/layout.ts";
import { exchange } from "./exchanges.ts";
import type { RelayOptions } from "./options.ts";
import { nameIn, openPrivateSpace } from "./scope.ts";

interface Row {
  uri: string;
  name?: string;
  held: boolean;
  envelopes?: number;
}

export async function list(options: ScopeOptions): Promise<void> {
  const workspace = openWorkspace();
  const held = privateSpaces(workspace.directory);
  const readable = (await workspace.replicas()).filter(({ space }) => held.includes(space));
  const rows = readable.map(({ space: uri }): Row => {
    using space = PrivateSpace.open(workspace, uri);
    const { name } = space.replica.index.space();
    return { uri, name, held: true, envelopes: space.store.fingerprint("").count };
  });
  const elsewhere = options.offline ? [] : await bookmarks(workspace, profileName(options));
  for (const uri of new Set(elsewhere).difference(new Set(held))) rows.push({ uri, held: false });
  await printTable(rows, [
    { header: "space", value: ({ uri }) => uri },
    text("name", ({ name }) => name),
    { header: "state", value: ({ held }) => held ? "held" : "needs a ticket" },
    { header: "envelopes", value: ({ envelopes }) => envelopes },
  ], "No private spaces. Run `radial space create --private` or `radial join`.");
}

async function bookmarks(home: Home, name: string | undefined): Promise<string[]> {
  const accounts = (name === undefined ? home.profiles.list() : [home.profiles.get(name)])
    .filter(({ kind }) => kind === "session");
  const lists = await Promise.all(accounts.map(async ({ did, name }) => {
    const { listRecords } = await import("../../core/pds/records.ts");
    return await listRecords(home, did, collectionOf("join")).catch((error) => {
      notice(`Could not read the bookmarks of ${name}: ${messageOf(error)}`);
      return [];
    });
  }));
  return lists.flat().map(({ value }) => value.space).filter((uri) => typeof uri === "string");
}

export async function status(
  options: ScopeOptions & RelayOptions & { sync?: boolean },
): Promise<void> {
  using space = await openPrivateSpace(options);
  if (options.sync) await exchange(space, options);
  const found = statusOf(space);
  const who = (did: string): string => nameIn(space, did);
  printResult(found, () =>
    page(
      heading(found.name || "Nothing has arrived yet", {
        space: found.uri,
        genesis: found.genesis,
        digest: found.digest,
        envelopes: `${found.envelopes} held, ${found.quarantined} in quarantine`,
        blobs: `${found.blobs} held, ${found.wantedBlobs} wanted`,
        endpoint: found.carried ? "running" : "not running",
        peers: `${found.lastExchange?.reached.length ?? 0} in step at the last exchange`,
        "waiting for": found.waitingFor.map(who).join(", "),
        unsent: found.unsent && "something written here is on no other machine yet",
        warning: found.secondGenesis ?? found.dismissed ?? found.cloned,
      }),
      section(
        "Devices",
        found.devices.map(({ did, id, state, here }) =>
          item(id, who(did), state, here && "this machine")
        ),
      ),
      section("Written on two machines, and both kept", found.forks.map((uri) => item(uri))),
      section(
        "Unreachable",
        found.lastExchange?.failures.map(({ did, reason }) => item(who(did), reason)) ?? [],
      ),
      section("Refused", found.refusals.map(({ at, message }) => item(at, message))),
    ));
}
