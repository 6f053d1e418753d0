// How typed text becomes a record's field.
import { RadialError } from "../errors.ts";
import { nameKey } from "../fold/rules.ts";

/** One line, trimmed, with inner whitespace collapsed. */
export function phrase(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

export function requiredPhrase(text: string, noun: string): string {
  return phrase(requiredText(text, noun));
}

export function requiredText(text: string, noun: string): string {
  if (text.trim() === "") throw new RadialError(`the ${noun} is blank; give one`);
  return text;
}

/** Keeps the first spelling of labels that differ only in case. */
export function labelSet(labels: string[]): string[] {
  const spellings = Map.groupBy(labels.map(phrase).filter(Boolean), nameKey);
  return [...spellings.values()].map(([first]) => first);
}

export function typeName(text: string): string {
  return text.trim().toLowerCase();
}
