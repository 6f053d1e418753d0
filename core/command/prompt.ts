import process from "node:process";
import { Writable } from "node:stream";
import { createInterface } from "node:readline";
import { RadialError } from "../errors.ts";
import { safeLine } from "../text/terminal.ts";
import { notice } from "./output.ts";

/** Whether a person is there to answer. If not, a command needs flags and must not ask. */
export function canPrompt(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks until there is an answer. Enter alone gives `fallback`, if there is one. */
export async function ask(question: string, fallback?: string): Promise<string> {
  const prompt = safeLine(fallback ? `${question} [${fallback}]` : question);
  const answer = (await readLine(`${prompt}: `, process.stderr)).trim() || fallback;
  return answer ?? ask(question);
}

/** Asks without showing what is typed. */
export async function askSecret(question: string): Promise<string> {
  // The terminal stops echoing as the reader opens, which must come before the prompt shows.
  const answer = readLine("", new Writable({ write: (_chunk, _encoding, done) => done() }));
  process.stderr.write(`${safeLine(question)}: `);
  return await answer.finally(() => process.stderr.write("\n"));
}

export async function confirm(question: string, fallback = false): Promise<boolean> {
  const answer = await ask(`${question} ${fallback ? "(Y/n)" : "(y/N)"}`, "");
  if (answer === "") return fallback;
  return /^(y|yes|n|no)$/i.test(answer) ? /^y/i.test(answer) : confirm(question, fallback);
}

/** Asks for one of `choices`, by name or number. The first is the default. */
export async function choose<T extends string>(
  question: string,
  choices: readonly T[],
): Promise<T> {
  choices.forEach((choice, i) => notice(`${i + 1}. ${choice}`));
  const answer = (await ask(question, choices[0])).toLowerCase();
  return choices.find((choice) => choice.toLowerCase() === answer) ??
    choices[Number(answer) - 1] ?? choose(question, choices);
}

function readLine(prompt: string, output: Writable): Promise<string> {
  const reader = createInterface({ input: process.stdin, output, terminal: true });
  return new Promise<string>((resolve, reject) => {
    reader.on("SIGINT", () => reader.close());
    reader.on("close", () => reject(new RadialError("cancelled")));
    reader.question(prompt, resolve);
  }).finally(() => reader.close());
}
