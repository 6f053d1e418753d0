// The logs of failed CI jobs. They go to the revising turn alone, and into no record.
import type { ForgeApi } from "../../core/forge/api.ts";
import { withoutEscapes } from "../../core/text/terminal.ts";
import { redact } from "../text/redact.ts";
import type { JobLog } from "./forge.ts";

export const MAX_LOGS = 5;
export const MAX_LOG_CHARACTERS = 8000;
/** Enough to reach back past a job's clean-up. */
const WINDOW_CHARACTERS = 256 * 1024;
const FAILURES = ["failure", "timed_out"];
/** GitLab follows the time with the number of a stream. */
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z (?:[\da-f]{2}[OE][+ ])?/gm;

export interface FailedJob {
  name: string;
  /** Of its log, under the REST root. */
  path: string;
}

interface Listed {
  id: number;
  name: string;
  conclusion?: string | null;
}

/** GitHub's Actions, whose routes Gitea's follow. `route` is the repository's. */
export async function failedActions(
  api: ForgeApi,
  { route, commit }: { route: string; commit: string },
  signal: AbortSignal,
): Promise<FailedJob[]> {
  const failed = async (list: string, query: string): Promise<Listed[]> => {
    const path = `${route}/actions/${query}per_page=100`;
    // Gitea lists runs only for a repository's owner, and an older one not at all.
    const reply = await api.find<Record<string, Listed[] | null>>(path, [403, 404], signal);
    return reply?.[list]?.filter(({ conclusion }) => FAILURES.includes(conclusion!)) ?? [];
  };
  const jobs: Listed[] = [];
  for (const run of await failed("workflow_runs", `runs?head_sha=${commit}&`)) {
    if (jobs.length < MAX_LOGS) jobs.push(...await failed("jobs", `runs/${run.id}/jobs?`));
  }
  return jobs.map(({ id, name }) => ({ name, path: `${route}/actions/jobs/${id}/logs` }));
}

/** A log that has expired, or that the token may not read, is left out. */
export async function readLogs(
  api: ForgeApi,
  jobs: FailedJob[],
  signal: AbortSignal,
): Promise<JobLog[]> {
  const logs: JobLog[] = [];
  for (const { name, path } of jobs.slice(0, MAX_LOGS)) {
    const { ok, body } = await api.send({ path, signal });
    let end = "";
    if (!ok || !body) await body?.cancel();
    else {
      for await (const piece of body.pipeThrough(new TextDecoderStream())) {
        end = (end + piece).slice(-WINDOW_CHARACTERS);
      }
    }
    const tail = tailOf(redact(end, [...api.login.seen]));
    if (tail) logs.push({ name, tail });
  }
  return logs;
}

/** The last lines as a terminal would show them, up to the last error where the log marks one. */
export function tailOf(log: string): string {
  const lines = withoutEscapes(log).replace(TIME, "").split(/\r*\n/)
    .map((line) => line.slice(line.lastIndexOf("\r") + 1));
  const error = lines.findLastIndex((line) => line.startsWith("##[error]"));
  const text = (error < 0 ? lines : lines.slice(0, error + 1)).join("\n").trimEnd();
  return text.slice(-MAX_LOG_CHARACTERS).toWellFormed();
}
