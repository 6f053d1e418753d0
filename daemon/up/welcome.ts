import { paint } from "../../core/command/colour.ts";
import { printResult } from "../../core/command/output.ts";
import type { DaemonStatus } from "../../core/control/types.ts";
import type { Checkout } from "../../core/git/checkout.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { shellWord } from "../../core/text/shell.ts";
import type { Settled } from "./space.ts";

const SHORT_COMMIT = 8;

export interface Welcome extends Settled {
  checkout: Checkout;
  dirty: boolean;
  status: DaemonStatus;
  config: string;
  /** The daemon was running before, in another process. */
  joined: boolean;
  /** The directory that --data-dir named, which the next commands then need too. */
  dataDir?: string;
}

/** Says what is running and what to type next. */
export function welcome(facts: Welcome): void {
  const { checkout, space, project, status, config, resumed, joined, dataDir } = facts;
  const radial = (command: string, rest = ""): string =>
    `radial ${command}${dataDir ? ` --data-dir ${shellWord(dataDir)}` : ""}${rest}`;
  const next = [radial("run", ' "what you want"'), radial("web")];
  const agents = status.profiles.map(({ harness, model, credentials }) =>
    `${harness}${model ? ` (${model})` : ""}, with ${credentials.join(", ")}`
  );
  const at = checkout.branch ?? `detached at ${checkout.commit.slice(0, SHORT_COMMIT)}`;
  const row = (label: string, value: string): string =>
    `  ${paint("dim", label.padEnd(8))}  ${safeLine(value)}`;
  const step = (command: string, purpose: string): string =>
    `  ${paint("cyan", safeLine(command.padEnd(next[0].length)))}  # ${purpose}`;
  const { parts, fault, checks, offered } = facts.environment;
  const listed = (label: string, kinds: string[]): string[] =>
    parts.filter(({ kind }) => kinds.includes(kind))
      .map(({ what, source }, at) => row(at === 0 ? label : "", `${what}, from ${source}`));
  const offer = offered && radial("project edit", ` ${shellWord(project.name)} --check `) +
      shellWord(`test=${offered}`);
  const value = { checkout: checkout.root, space: space.uri, project: project.uri, config };
  printResult({
    ...value,
    environment: facts.environment,
    resumed,
    pid: status.pid,
    profiles: status.profiles,
    next,
  }, () =>
    [
      paint("bold", "Radial is ready."),
      "",
      row("checkout", `${checkout.root} (${at})`),
      ...facts.dirty ? [row("", "Agents see what is committed, not your other changes.")] : [],
      row("space", `${space.name} (private, ${resumed ? "resumed" : "new"})`),
      ...agents.map((agent) => row("agent", agent)),
      ...listed("tools", ["tool", "service"]),
      ...listed("setup", ["setup"]),
      ...listed("image", ["devcontainer"]),
      ...fault ? [row("tools", `No turn can start: ${fault}`)] : [],
      ...checks.map((command, at) => row(at === 0 ? "checks" : "", command)),
      ...offer
        ? [row("checks", `none yet. To run the tests on each implementation: ${offer}`)]
        : [],
      row("settings", config),
      "",
      joined
        ? `The daemon that was already running (pid ${status.pid}) serves this checkout. Next:`
        : "Leave this running; Ctrl-C stops it. Next, in another terminal in this checkout:",
      "",
      step(next[0], "ask for a plan, and watch it being made"),
      step(next[1], "or work in the browser"),
      "",
    ].join("\n"));
}
