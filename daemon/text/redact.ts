import { Buffer } from "node:buffer";

export const REDACTED = "[redacted]";
/** A shorter value is no credential, and hiding it would garble ordinary text. */
export const MIN_SECRET_LENGTH = 8;

/** Hides each secret: as it is, and as JSON, a URL or base64 would spell it. */
export function redact(text: string, secrets: readonly string[]): string {
  return new Redactor(() => secrets).end(text);
}

/** Redacts text that arrives in pieces. What it returns adds up to `redact` of the whole. */
export class Redactor {
  #held = "";
  readonly #secrets: () => readonly string[];

  /** `secrets` is called for each piece, since tokens rotate. */
  constructor(secrets: () => readonly string[]) {
    this.#secrets = secrets;
  }

  /** Returns what is safe to show, holding back an ending that may be the start of a secret. */
  push(piece: string): string {
    return this.#scan(piece, true);
  }

  /** Returns the rest. */
  end(piece = ""): string {
    return this.#scan(piece, false);
  }

  #scan(piece: string, more: boolean): string {
    const text = this.#held + piece;
    const forms = this.#secrets().flatMap(spellings).sort((a, b) => b.length - a.length);
    const next = forms.map((form) => text.indexOf(form));
    const undecided = more ? forms.flatMap((form) => unfinished(text, form)) : [];
    let shown = "";
    for (let from = 0;;) {
      const hold = Math.min(text.length, ...undecided.filter((at) => at >= from));
      const found = Math.min(...next.filter((at) => at >= 0));
      if (found >= hold) {
        this.#held = text.slice(hold);
        return shown + text.slice(from, hold);
      }
      shown += text.slice(from, found) + REDACTED;
      from = found + forms[next.indexOf(found)].length;
      next.forEach((at, i) => {
        if (at >= 0 && at < from) next[i] = text.indexOf(forms[i], from);
      });
    }
  }
}

/** The offsets from which the rest of `text` is a proper prefix of `form`. */
function unfinished(text: string, form: string): number[] {
  const offsets: number[] = [];
  let at = text.indexOf(form[0], Math.max(0, text.length - form.length + 1));
  for (; at >= 0; at = text.indexOf(form[0], at + 1)) {
    if (form.startsWith(text.slice(at))) offsets.push(at);
  }
  return offsets;
}

function spellings(secret: string): string[] {
  if (secret.length < MIN_SECRET_LENGTH) return [];
  // Base64 spells a value three ways, by its offset; the characters at each end also depend on
  // its neighbours.
  const base64 = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + secret);
    return bytes.toString("base64")
      .slice(Math.ceil(offset * 4 / 3), Math.floor(bytes.length * 4 / 3));
  });
  const escaped = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())];
  return [...new Set([secret, ...escaped, ...base64])];
}
