import type { Command } from "@commander-js/extra-typings";
import { notice, printRef, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import type { Ref } from "../../core/records/types.ts";
import { about, readCommand, spaceCommand, withGrant } from "../options.ts";
import { handleOf, nameOf } from "../people.ts";
import { perform, show, write } from "../perform.ts";
import type { ScopeOptions } from "../scope.ts";
import { byline, heading, item, page, section } from "../show/layout.ts";

export function define(member: Command): void {
  withGrant(about(
    "member",
    spaceCommand(member, "add", "Grant membership to a handle or DID, as an admin"),
    "actor",
  ))
    .examples(
      "radial member add bob.example",
      "radial member add --actor bot.example --kind agent",
    )
    .action((actor, options) =>
      write(
        "addMember",
        { ...options, actor },
        (_, { isPrivate, replica }) =>
          isPrivate
            ? "They also need a ticket, from `radial ticket mint`. `radial invite` does both at once."
            : `Tell them to run: radial space join ${replica.space}`,
      )
    );

  about("name", spaceCommand(member, "rename", "Set the name of a member who has no handle"))
    .option("--actor <member>", "as an admin, name this member and not yourself")
    .examples(
      "radial member rename 'Bob Ross'",
      "radial member rename Builder --actor did:key:z6Mk…",
    )
    .action((name, options) => write("renameMember", { ...options, name }));

  departure(member, "retire", "End a membership, keeping all that they wrote so far")
    .examples("radial member retire bob.example", "radial member retire @me")
    .action(async (actor, options) => {
      if (!await agreed({ ...options, actor, retire: true })) return;
      report((await perform("retireMember", { ...options, actor })).output);
    });

  departure(member, "remove", "End a membership, dropping what they wrote but not others' work")
    .examples("radial member remove bob.example --dry-run", "radial member remove bob.example")
    .action(async (actor, options) => {
      if (!await agreed({ ...options, actor, retire: false })) return;
      report((await perform("removeMember", { ...options, actor })).output);
    });

  readCommand(member, "list", "List the active members")
    .option("--retired", "list those who were retired or left instead")
    .examples("radial member list")
    .action(async (options) => {
      const { members, former, names } = (await perform("showSpace", options)).output;
      if (options.retired) {
        return await printTable(former.filter(({ retired }) => retired), [
          { header: "did", value: ({ did }) => did },
          { header: "name", value: ({ did }) => handleOf(did) ?? names[did] },
          { header: "kind", value: ({ kind }) => kind },
          { header: "since", value: ({ createdAt }) => createdAt },
          {
            header: "kept by",
            value: ({ keeper }) => keeper,
            display: ({ did, keeper }) =>
              keeper === did ? "themselves, until an admin next writes" : nameOf(keeper),
          },
        ], "Nobody has been retired.");
      }
      const rows = members.map((it) => ({ ...it, handle: handleOf(it.did), name: names[it.did] }));
      await printTable(rows, [
        { header: "did", value: ({ did }) => did },
        { header: "name", value: ({ handle, name }) => handle ?? name },
        { header: "kind", value: ({ kind }) => kind },
        { header: "role", value: ({ role, founder }) => founder ? "founder" : role },
      ]);
    });

  about(
    "member",
    readCommand(member, "show", "Show a member's grants, and an agent's profiles"),
    "actor",
  )
    .examples("radial member show bob.example")
    .action((actor, options) =>
      show(
        "showMember",
        { ...options, actor },
        (_, { did, handle, kind, role, founder, grants, agents }) =>
          page(
            heading(nameOf(did), {
              did,
              handle,
              kind,
              role: founder ? "founder" : role,
            }),
            section(
              "Grants",
              grants.map((grant) =>
                item(grant.id, grant.kind, grant.role, `from ${byline(grant)}`)
              ),
            ),
            section(
              "Profiles",
              agents.map((agent) =>
                item(agent.profile, agent.harness, agent.artifactTypes.join(", "))
              ),
            ),
          ),
      )
    );
}

function departure(member: Command, name: string, description: string) {
  return about("member", spaceCommand(member, name, description), "actor")
    .option("--dry-run", "only show what would stay and what would go")
    .option("-y, --yes", "do not ask on a terminal");
}

/** Shows what would happen, and asks if there is a person to ask. */
async function agreed(
  input: ScopeOptions & { actor: string; retire: boolean; dryRun?: true; yes?: true },
): Promise<boolean> {
  const { output } = await perform("previewDeparture", input);
  const { did, leaving, retired, effects } = output;
  const doing = leaving ? "Leave the space" : `${retired ? "Retire" : "Remove"} ${nameOf(did)}`;
  const lines = [`${doing}:`, ...effects.map((line) => `  ${line}`)];
  if (!retired) lines.push("`radial member retire` would keep all that they wrote.");
  if (input.dryRun) {
    printResult(output, () => lines.join("\n"));
    return false;
  }
  lines.forEach((line) => notice(line));
  const { canPrompt, confirm } = await import("../../core/command/prompt.ts");
  if (input.yes || !canPrompt() || await confirm("Go on?")) return true;
  throw new RadialError("cancelled; nothing was changed");
}

function report(output: Ref & { refs: Ref[]; alsoRemoved: string[]; held: number }): void {
  const { refs, alsoRemoved, held } = output;
  if (held > 0) {
    notice(`A removal cannot list so many unsettled requests, so the oldest ${held} are held.`);
  }
  printRef(output, { refs, alsoRemoved, held });
}
