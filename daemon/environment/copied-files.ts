import { readFile, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { EnvironmentError } from "../../core/environment/folder.ts";
import { codeOf, messageOf, RadialError } from "../../core/errors.ts";
import type { AllowedRepository } from "../forge/settings.ts";
import type { Sandbox } from "../runner/runner.ts";
import { runScript } from "./script.ts";

const MAX_BYTES = 16 * 2 ** 20;

/**
 * The file is written from inside, where a link in the checkout leads to nothing of the host's. It
 * is excluded even if `.gitignore` names it, since an agent may rewrite that.
 */
const PLACE = `set -e
if git ls-files --error-unmatch -- ":(literal)$FILE" &>/dev/null; then echo "git tracks it" >&2; exit 1; fi
mkdir -p -- "$(dirname -- "$FILE")" .git/info
base64 -d >"./$FILE"
echo "/$FILE" >>.git/info/exclude`;

export interface CopiedFile {
  /** Within the checkout. */
  path: string;
  base64: string;
}

/** Reads the ignored files that the operator named for a repository. */
export function readCopiedFiles(entry: AllowedRepository | undefined): Promise<CopiedFile[]> {
  return Promise.all((entry?.copy ?? []).map(async (item) => {
    const { from, to } = typeof item === "string"
      ? { from: join(entry!.url, item), to: item }
      : item;
    const refusal = (cause: string): EnvironmentError =>
      new EnvironmentError(`run.repos names ${to} to copy in, but ${cause}`);
    if (!isAbsolute(from)) {
      throw refusal('the repository is not on this machine; give {"from": PATH, "to": NAME}');
    }
    try {
      if ((await stat(from)).size <= MAX_BYTES) {
        return { path: to, base64: await readFile(from, "base64") };
      }
    } catch (error) {
      throw refusal(
        `it cannot be read (${codeOf(error) ?? messageOf(error)}); create it or unlist it`,
      );
    }
    throw refusal(`it is over ${MAX_BYTES >> 20} MiB, the limit`);
  }));
}

export async function placeCopiedFiles(
  files: CopiedFile[],
  sandbox: Sandbox,
  cwd: string,
  signal: AbortSignal,
): Promise<void> {
  for (const { path, base64: stdin } of files) {
    const options = { cwd, env: { FILE: path }, stdin };
    const { ok, complaint } = await runScript(sandbox, PLACE, options, signal);
    if (!ok) throw new RadialError(`${path} could not be copied in (${complaint}); see run.repos`);
  }
}
