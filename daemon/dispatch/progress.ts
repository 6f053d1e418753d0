import type { Progress, Usage } from "../../core/records/types.ts";
import { clip, firstLine } from "../../core/text/terminal.ts";
import type { TurnEvent } from "../turn/job.ts";

const MAX_NOTE_LENGTH = 200;
/** By a tool's name, which a repository's own tools can make telling, so it is never shown. */
const DOINGS: [RegExp, string][] = [
  [/todo|plan/i, "planning"],
  [/edit|write|patch|change/i, "editing files"],
  [/web|fetch/i, "reading the web"],
  [/read|grep|glob|find|search|^ls$/i, "reading files"],
  [/bash|shell|command|exec/i, "running commands"],
];

/** What a turn's claim tells the space. It goes out with each renewal, and so costs no write. */
export class TurnProgress {
  private steps = 0;
  private doing = "getting ready";
  private said: string | undefined;
  private usage: Usage | undefined;

  /** An agent's words may quote code and paths, so only a private space gets them. */
  constructor(
    private readonly fixed: Pick<Progress, "profile" | "model" | "sharesLog">,
    private readonly quotes: boolean,
  ) {}

  see(event: TurnEvent): void {
    if (event.kind === "timing" && event.step === "harness") this.doing = "thinking";
    if (event.kind === "text" && this.quotes) this.said = firstLine(event.text) || this.said;
    if (event.kind !== "tool") return;
    this.steps++;
    this.doing = DOINGS.find(([pattern]) => pattern.test(event.name))?.[1] ?? "using a tool";
  }

  spent(usage: Usage, model?: string): void {
    this.usage = usage;
    this.fixed.model = model ?? this.fixed.model;
  }

  now(): Progress {
    const { fixed, steps, usage, said, doing } = this;
    return { ...fixed, steps, usage, note: clip(said ?? doing, MAX_NOTE_LENGTH) };
  }
}
