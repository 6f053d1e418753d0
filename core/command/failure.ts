import { codeOf, messageOf, RadialError, UnavailableError, UsageError } from "../errors.ts";

/** What a script is told under `--json`. */
export interface Failure {
  /** Only `unavailable` and `interrupted` are worth trying again unchanged. */
  kind: "usage" | "unavailable" | "interrupted" | "failed" | "unexpected";
  message: string;
  exitCode: number;
}

export function failureOf(error: unknown): Failure {
  const message = messageOf(error);
  if (error instanceof UsageError) return { kind: "usage", message, exitCode: 2 };
  if (error instanceof UnavailableError) return { kind: "unavailable", message, exitCode: 1 };
  if (error instanceof Error && error.name === "AbortError") {
    return { kind: "interrupted", message: "interrupted", exitCode: 1 };
  }
  const explained = error instanceof RadialError || codeOf(error) !== undefined;
  return { kind: explained ? "failed" : "unexpected", message, exitCode: 1 };
}

/** For a command line that was refused before all of it was parsed. */
export function mentionsJson(args: string[]): boolean {
  return args.find((word) => word === "--json" || word === "--") === "--json";
}
