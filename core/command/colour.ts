import process from "node:process";
import { onTerminal } from "./output.ts";

export type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Colours text for stdout, if that is a terminal and NO_COLOR is not set. */
export function paint(colour: Colour | undefined, text: string): string {
  const plain = !colour || !onTerminal() || process.env.NO_COLOR || process.env.TERM === "dumb";
  if (plain) return text;
  return process.getBuiltinModule("node:util").styleText(colour, text, { validateStream: false });
}
