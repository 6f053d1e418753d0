import { clip } from "../../core/text/terminal.ts";

const KILLED = 137;
const MAX_QUOTED_LENGTH = 600;

export interface Exit {
  code: number;
  /** Why its last call to the sidecar was refused. */
  refusal: string | undefined;
  /** The last line on its stderr, where a lost sandbox is also explained. */
  complaint: string;
  /** What the agent said last. */
  lastWords: string;
}

/** Why a harness ended with no result: the most telling thing that is known, first. */
export function exitCause({ code, refusal, complaint, lastWords }: Exit): string {
  const said = complaint && `; it said: ${complaint}`;
  if (code === KILLED) return `the harness was killed${complaint && `: ${complaint}`}`;
  if (refusal) return `its submission was refused: ${refusal}`;
  if (code !== 0) return `the harness exited with code ${code}${said}`;
  return "the agent stopped without submitting" +
    (lastWords && `; its last words: ${clip(lastWords, MAX_QUOTED_LENGTH)}`);
}
