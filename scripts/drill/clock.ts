import { createGoal } from "../../core/actions/goal.ts";
import { until } from "../../rig/until.ts";
import type { Plan } from "./plan.ts";
import { file } from "./requests.ts";
import { OWN_TYPES, type Stage } from "./stage.ts";

const NOTICE_TIMEOUT_MS = 60_000;

/**
 * Steps a running daemon's clock, and offers it open requests that no other can take. Returns what
 * it did that a daemon past the bound must not.
 */
export async function stepClock(
  stage: Stage,
  { victim, seconds }: Plan["step"],
): Promise<string[]> {
  const site = stage.sites[victim];
  const { control } = site.operator;
  stage.say(`fault: clock, ${site.name}, ${seconds} s`);
  await site.setClock(seconds);
  const violations = await Promise.all(
    Object.values(stage.spaces).map(async (space) => {
      const input = { target: space.project, type: OWN_TYPES[victim] };
      const { uri } = await file(stage, space, input, { conduct: "submit", workMs: 0 });
      const outcome = await until(async () => {
        const { waiting } = await control.status();
        if ((await control.turns({ request: uri })).length > 0) return "claimed";
        const noticed = ({ request, reason }: typeof waiting[number]): boolean =>
          request === uri && /clock is \d+ s (ahead|behind)/.test(reason);
        return waiting.some(noticed) && "noticed";
      }, { timeoutMs: NOTICE_TIMEOUT_MS }).catch(() => "gave no reason for leaving");
      return outcome === "noticed" ? [] : [`${site.name} ${outcome} ${uri}, ${seconds} s off`];
    }),
  );
  await site.setClock(site.offset);
  // Any record wakes the daemon, which then finds its clock changed.
  const { project } = stage.spaces.public;
  await createGoal(stage.spaces.public, { project, title: "After the step" });
  stage.say(`over: clock, ${site.name}`);
  return violations.flat();
}
