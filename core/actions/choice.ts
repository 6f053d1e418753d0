import { suits } from "../claims/rank.ts";
import { RadialError } from "../errors.ts";
import type { AgentView, Choice } from "../fold/views.ts";

const OFFERED: Record<keyof Choice, (agent: AgentView) => string[]> = {
  profile: ({ profile, offers }) => offers ? [profile] : [],
  model: ({ offers }) => offers?.models ?? [],
  effort: ({ offers }) => offers?.efforts ?? [],
};

interface Asked extends Choice {
  type: string;
  assignee?: string;
  /** Given if the base is not the project's default branch: whether the person named it. */
  base?: "named" | "implied";
}

/**
 * A request's choice as the operators spell it, or a refusal that says what they offer. A daemon of
 * the first release would ignore the choice and the base, so where one could claim the request it
 * is assigned.
 */
export function choose(
  agents: AgentView[],
  { type, assignee, base, ...asked }: Asked,
): Choice & { assignee?: string } {
  const takers = agents.filter(({ author, artifactTypes }) =>
    artifactTypes.includes(type) && (assignee ?? author) === author
  );
  const choice: Choice = {};
  for (const field of ["profile", "model", "effort"] as const) {
    const wanted = asked[field]?.trim();
    if (!wanted) continue;
    const offered = [...new Set(takers.filter((a) => suits(a, choice)).flatMap(OFFERED[field]))];
    choice[field] = offered.find((name) => name === wanted) ??
      offered.find((name) => name.toLowerCase() === wanted.toLowerCase());
    if (choice[field] !== undefined) continue;
    const narrowed = Object.entries(choice).filter(([, name]) => name).map((it) => it.join(" "));
    const among = [`${type} requests`, ...narrowed].join(", ");
    throw new RadialError(
      `${assignee ?? "no agent"} ${assignee ? "does not offer" : "offers"} the ${field} ` +
        `${JSON.stringify(wanted)} for ${among}; ` +
        (offered.length > 0 ? `choose from ${offered.join(", ")}` : "see `radial agent list`") +
        (field === "model" ? ", or have an operator add it to a profile's `models`" : ""),
    );
  }
  const able = takers.find((agent) => agent.offers && suits(agent, choice));
  const ignored = (base !== undefined || Object.keys(choice).length > 0) &&
    takers.some(({ offers }) => !offers);
  if (ignored && !able && base === "named") {
    throw new RadialError(
      `the daemon of ${assignee ?? "every agent"} is too old to work from another branch; ` +
        "have its operator upgrade it, or leave out --base",
    );
  }
  return { ...choice, assignee: ignored && able ? able.author : assignee };
}
