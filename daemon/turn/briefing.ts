import { quote } from "./quote.ts";
import type { Entered } from "../environment/environment.ts";
import { commandsOf } from "../environment/variables.ts";

const SERVICE_VARIABLES: Record<string, string> = {
  postgres: "DATABASE_URL",
  mysql: "MYSQL_URL",
  redis: "REDIS_URL",
};

/** What an agent is told of its environment, in paragraphs. */
export function briefing({ toolchains, services, notes, setup }: Entered): string[] {
  const tools = toolchains.flatMap((toolchain) => {
    const [{ name, folders }, ...guests] = toolchain.tools;
    const where = folders &&
      ` for ${folders.join(", ")} (put ${commandsOf(toolchain)} on PATH there)`;
    return [`${name} ${toolchain.version}${where ?? ""}`, ...guests.map(({ name }) => name)];
  });
  const failed = setup?.result && setup.result.exitCode !== 0;
  return [
    [
      tools.length > 0 && `Installed for this project: ${tools.join(", ")}.`,
      "You are not root. To add a tool that is missing, run `micromamba install -y -n base NAME` " +
      "for one from conda-forge, or `npm install -g NAME`.",
      ...services.map((name) => `A ${name} server of your own is at $${SERVICE_VARIABLES[name]}.`),
      ...notes,
    ].filter(Boolean).join(" "),
    failed && "The project's setup command failed before you began:\n\n" +
      quote(`$ ${setup.shown}\n${setup.result!.output}`),
    setup && !failed &&
    (setup.borrowed
        ? "The project's setup command ran on another commit, and its result is in place. Run it " +
          "again if it also builds from the sources, or if the dependencies have changed:"
        : "The project's setup command has run:") + `\n\n${quote(setup.shown)}`,
  ].filter((text) => typeof text === "string");
}
