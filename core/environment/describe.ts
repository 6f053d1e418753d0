import type { EnvironmentPlan } from "./detect.ts";
import { PROJECT_SETTINGS } from "./settings.ts";
import type { Tool } from "./tools.ts";
import { ANY } from "./versions.ts";

/** One line of what a project's environment has. */
export interface Part {
  kind: "tool" | "service" | "variable" | "setup" | "devcontainer" | "omitted";
  what: string;
  /** The file or the setting that it came from. */
  source: string;
}

export function partsOf(plan: EnvironmentPlan, devcontainer?: string): Part[] {
  const part = (kind: Part["kind"], what: string, source = PROJECT_SETTINGS): Part => (
    { kind, what, source }
  );
  return [
    ...plan.tools.map((tool) => part("tool", describeTool(tool), tool.source)),
    ...plan.services.map((service) => part("service", describeTool(service))),
    ...plan.env.map(({ name, value }) => part("variable", `${name}=${value}`)),
    ...plan.setup ? [part("setup", plan.setup)] : [],
    ...plan.installs.map(({ command, source }) => part("setup", command, source)),
    ...plan.skipped.map((folder) => part("setup", "none: there are too many folders", folder)),
    ...plan.omitted.map((why) => part("omitted", why, "the repository")),
    ...devcontainer
      ? [part("devcontainer", "the devcontainer, if it is allowed and builds", devcontainer)]
      : [],
  ];
}

/** Names the version that is tried first, and what was asked for if that says less. */
function describeTool({ name, version, ranges: [first], folders }: Tool): string {
  const exact = /^v?\d[\d.]*$/.test(first);
  const taken = first === ANY ? "" : ` ${exact ? first : version}`;
  const asked = exact && version && version !== first ? ` (for ${version})` : "";
  return `${name}${taken}${asked}${folders ? `, in ${folders.join(", ")}` : ""}`;
}
