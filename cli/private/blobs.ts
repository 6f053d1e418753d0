import { existsSync, statSync } from "node:fs";
import { printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import { MAX_BLOB_BYTES, oversizedBlob } from "../../core/private/blobs.ts";
import { readChunks, writeChunks } from "../../core/private/files.ts";
import type { ScopeOptions } from "../scope.ts";
import { openPrivateSpace } from "./scope.ts";

export async function add(options: ScopeOptions & { file: string }): Promise<void> {
  using space = await openPrivateSpace(options);
  if ((statSync(options.file, { throwIfNoEntry: false })?.size ?? 0) > MAX_BLOB_BYTES) {
    throw oversizedBlob();
  }
  const blob = await space.blobs.add(readChunks(options.file));
  printResult(blob, () => blob.cid);
}

export async function list(options: ScopeOptions): Promise<void> {
  using space = await openPrivateSpace(options);
  await printTable([
    ...space.blobs.list().map((blob) => ({ ...blob, state: "held" })),
    ...space.wantedBlobs().map((blob) => ({ ...blob, state: "wanted" })),
  ], [
    { header: "cid", value: ({ cid }) => cid },
    { header: "bytes", value: ({ size }) => size },
    { header: "state", value: ({ state }) => state },
  ], "No blobs.");
}

export async function get(options: ScopeOptions & { cid: string; out: string }): Promise<void> {
  using space = await openPrivateSpace(options);
  const { out } = options;
  const cid = options.cid.trim().toLowerCase();
  if (!space.blobs.has(cid)) {
    throw new RadialError(
      `this replica does not hold the blob ${cid}; see \`radial private blob list\``,
    );
  }
  if (existsSync(out)) throw new RadialError(`${out} already exists; choose another --out`);
  await writeChunks(out, space.blobs.read(cid));
  printResult({ cid, file: out }, () => undefined);
}
