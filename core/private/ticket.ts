import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { decode, encode } from "@atcute/cbor";
import { z } from "zod";
import { RadialError } from "../errors.ts";
import { publicKeyOf } from "../identity/did-key.ts";
import type { Pins } from "./pins.ts";
import { isRelayUrl } from "./relays.ts";
import { type Address, ENDPOINT_PATTERN } from "./wire/transport.ts";

const PREFIX = "radial-ticket-";
/** Format 2 adds the invitation. A ticket without one stays in format 1. */
const VERSION = 2;
const CHECKSUM_BYTES = 4;
const SPACE_URI =
  /^at:\/\/did:[a-z]+:[\w.:%-]{1,200}\/com\.disnetdev\.radial\.space\/[2-7a-z]{13}$/;

export const MAX_TICKET_BYTES = 64 * 1024;
export const MAX_HINTS = 4;

/** What a new replica needs: which space it is, and whom to ask for it. */
export interface Ticket extends Required<Pins> {
  hints: Address[];
  /** The machine of the first hint grants a membership to the first who shows it the secret. */
  invitation?: { secret: string; expiresAt: number };
}

const TICKET = z.strictObject({
  space: z.string().regex(SPACE_URI),
  genesis: z.string().regex(/^bafyrei[a-z2-7]{52}$/),
  founderKey: z.string().refine((key) => publicKeyOf(key) !== undefined),
  hints: z.array(z.strictObject({
    endpoint: z.string().regex(ENDPOINT_PATTERN),
    relays: z.array(z.string().max(500).refine(isRelayUrl)).max(10),
    addresses: z.array(z.string().max(100)).max(20),
  })).max(MAX_HINTS),
  invitation: z.strictObject({
    secret: z.string().regex(/^[0-9a-f]{32}$/),
    expiresAt: z.int().min(0).max(8e15),
  }).optional(),
}).refine(({ invitation, hints }) => !invitation || hints.length > 0);

export function formatTicket(ticket: Ticket): string {
  const body = encode(ticket);
  const version = ticket.invitation ? VERSION : 1;
  return `${PREFIX}${version}.${Buffer.concat([body, checksum(body)]).toString("base64url")}`;
}

/** Whitespace anywhere is ignored, since mail and chat wrap long lines. */
export function parseTicket(text: string): Ticket {
  if (text.length > MAX_TICKET_BYTES) {
    throw new RadialError(
      `the ticket is over the limit of ${MAX_TICKET_BYTES} bytes; paste it alone`,
    );
  }
  const [, version, payload] =
    /^radial-ticket-(\d+)\.(.*)$/i.exec(text.replace(/[\s\u200b]/g, "")) ?? [];
  if (version === undefined) {
    throw new RadialError(
      `that is not a ticket; paste the text that starts with ${PREFIX}`,
    );
  }
  if (Number(version) > VERSION) {
    throw new RadialError(
      `the ticket has format ${version}, from a newer Radial; upgrade this one`,
    );
  }
  const bytes = Buffer.from(payload, "base64url");
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  if (Number(version) < 1 || !checksum(body).equals(bytes.subarray(-CHECKSUM_BYTES))) {
    throw new RadialError("the ticket is cut short or altered; copy all of it, or ask for another");
  }
  try {
    return TICKET.parse(decode(body));
  } catch (cause) {
    throw new RadialError("the ticket's contents are not valid; ask for another", { cause });
  }
}

function checksum(body: Uint8Array): Buffer {
  return hash("sha256", body, "buffer").subarray(0, CHECKSUM_BYTES);
}
