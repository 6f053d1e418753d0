/** Of one event from a harness or a provider. It may hold a whole file or a whole reply. */
export const MAX_LINE_LENGTH: number = 8 * 1024 * 1024;

/**
 * Splits a stream on line feeds alone: `node:readline` also splits on U+2028, which JSON strings
 * may hold, and has no limit. A longer line is dropped whole, since a cut could halve a secret.
 */
export class Lines {
  readonly #limit: number;
  /** Absent while the rest of an overlong line is being passed over. */
  #partial: string | undefined = "";

  constructor(limit: number = MAX_LINE_LENGTH) {
    this.#limit = limit;
  }

  push(chunk: string): string[] {
    const lines: string[] = [];
    chunk.split("\n").forEach((piece, position) => {
      if (position > 0) lines.push(...this.end());
      const partial = this.#partial;
      const fits = partial !== undefined && partial.length + piece.length <= this.#limit;
      this.#partial = fits ? partial + piece : undefined;
    });
    return lines;
  }

  /** The unfinished line, if there is one. */
  end(): string[] {
    const line = this.#partial;
    this.#partial = "";
    return line ? [line] : [];
  }
}
