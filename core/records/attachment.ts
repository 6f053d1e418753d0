// An attachment is an `image` record that a body links to, so it is shown, synced and archived as a
// picture always was. Despite its name, that record holds a file of any type.
import { RadialError } from "../errors.ts";
import { clip } from "../text/terminal.ts";

const MIB = 2 ** 20;
/** What a PDS takes. */
export const MAX_ATTACHMENT_BYTES: number = 5 * MIB;
export const MAX_ATTACHMENTS = 10;
const MAX_NAME_BYTES = 200;
const MAX_EXTENSION_LENGTH = 16;

const LINK = /at:\/\/did:[\w.:%-]{1,256}\/com\.disnetdev\.radial\.image\/[\w~-]{1,64}/g;
/** A picture may also be shown by its id. */
const PICTURE_ID = /(?<=\]\()[a-z2-7]{8}(?=\))/g;

export interface Upload {
  name: string;
  bytes: Uint8Array;
}

export function checkCount(count: number): void {
  if (count <= MAX_ATTACHMENTS) return;
  throw new RadialError(`${count} files are over the limit of ${MAX_ATTACHMENTS}; attach fewer`);
}

export function checkSize(name: string, bytes: number): void {
  if (bytes === 0) throw new RadialError(`${clip(name, 200)} is empty; attach another file`);
  if (bytes <= MAX_ATTACHMENT_BYTES) return;
  throw new RadialError(
    `${clip(name, 200)} is over the limit of ${MAX_ATTACHMENT_BYTES / MIB} MiB for a file; ` +
      "cut it, compress it or scale it down",
  );
}

/** A name that is one harmless part of a path, whoever chose it. */
export function fileName(name: string): string {
  const last = name.toWellFormed().split(/[/\\]/).at(-1)!;
  const clean = last.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "_").trim().replace(
    /^\.{0,2}$/,
    "file",
  );
  const fitting = (text: string, bytes: number): string =>
    text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
  if (fitting(clean, MAX_NAME_BYTES) === clean) return clean;
  const [extension = ""] = /\.\w+$/.exec(clean.slice(-MAX_EXTENSION_LENGTH)) ?? [];
  return fitting(clean, MAX_NAME_BYTES - extension.length) + extension;
}

export function linkTo(uri: string, name: string, picture: boolean): string {
  return `${picture ? "!" : ""}[${name.replace(/[[\]\\`*_<&~]/g, "\\$&")}](${uri})`;
}

/** The URIs and ids by which a text may name attachments, each once. */
export function linksIn(text: string): string[] {
  return [...new Set([...text.match(LINK) ?? [], ...text.match(PICTURE_ID) ?? []])];
}
