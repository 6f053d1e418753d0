// What a repository's maintainer sees of a pull, and does with it, in either model.
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { now } from "@atcute/tid";
import type { Account } from "../accounts.ts";
import { git } from "../git.ts";
import { tempDir } from "../temp.ts";
import { type Json, putRecord, recordsOf } from "./atproto.ts";
import { type Hosted, PATCHES, TICKETS } from "./knot.ts";

export interface Pull {
  uri: string;
  title: string;
  body: string;
  target: string;
  /** Each round's own record, and its change as mail. */
  rounds: { value: Json; patch(): Promise<Buffer> }[];
  value: Json;
}

export async function pullsOn(hosted: Hosted, authors: Account[]): Promise<Pull[]> {
  if (hosted.model === "org.tangled") return hosted.records(TICKETS).map((t) => ticket(hosted, t));
  const lists = await Promise.all(
    authors.map(async (author) =>
      (await recordsOf(author, "sh.tangled.repo.pull"))
        .filter(({ value }) => value.target.repo === hosted.did).map((record) =>
          pull(author, record)
        )
    ),
  );
  return lists.flat();
}

function pull({ did, pds }: Account, { uri, value }: Json): Pull {
  const rounds = value.rounds.map((round: Json) => ({
    value: round,
    async patch() {
      const cid = round.patchBlob.ref.$link;
      const blob = await fetch(`${pds}/xrpc/com.atproto.sync.getBlob?did=${did}&cid=${cid}`);
      return gunzipSync(await blob.bytes());
    },
  }));
  return { uri, title: value.title, body: value.body, target: value.target.branch, rounds, value };
}

function ticket(hosted: Hosted, { uri, value }: Json): Pull {
  const patches = hosted.records(PATCHES).filter((patch) => uri.endsWith(`/${patch.value.ticket}`));
  const rounds = patches.map(({ value }) => ({
    value,
    async patch() {
      const range = `${value.base.oid}..${value.head.oid}`;
      return Buffer.from(await git(hosted.git.path, "format-patch", "--stdout", "--binary", range));
    },
  }));
  const { title, body, targetBranch: target } = value;
  return { uri, title: title.text, body: body?.text, target, rounds, value };
}

/** A working copy of the target branch, with a pull's last round applied by `git am`. */
export async function applied(hosted: Hosted, { rounds }: Pull): Promise<string> {
  const [directory, mail] = [tempDir(), join(tempDir(), "mail")];
  writeFileSync(mail, await rounds.at(-1)!.patch());
  await git(directory, "clone", "--quiet", hosted.git.path, ".");
  await git(directory, "am", mail);
  return directory;
}

export async function setState(
  hosted: Hosted,
  { uri, value }: Pull,
  state: "open" | "closed" | "merged",
  by: Account = hosted.owner,
): Promise<void> {
  if (hosted.model === "sh.tangled") {
    const status = `sh.tangled.repo.pull.status.${state}`;
    await putRecord(by, "sh.tangled.repo.pull.status", now(), { pull: uri, status });
  } else {
    const changed = { ...value, state: state === "merged" ? "completed" : state };
    hosted.store(TICKETS, uri.split("/").at(-1)!, changed, by.did);
  }
}

/** The commits get new ids, so only the pull's state can tell that it was merged. */
export async function merge(hosted: Hosted, pull: Pull): Promise<void> {
  await git(await applied(hosted, pull), "push", "origin", "HEAD");
  await setState(hosted, pull, "merged");
}
