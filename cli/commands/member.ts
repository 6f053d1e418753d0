import { type Command, Option } from "@commander-js/extra-typings";
import { notice, printRef } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { about, readCommand, spaceCommand } from "../options.ts";
import { handleOf, nameOf } from "../people.ts";
import { perform, show, write } from "../perform.ts";
import { byline, heading, item, page, section } from "../show/layout.ts";

export function define(member: Command): void {
  about(
    "member",
    spaceCommand(member, "add", "Grant membership to a handle or DID, as an admin"),
    "actor",
  )
    .addOption(
      new Option("--kind <kind>", "only humans commission and approve work")
        .choices(["human", "agent"] as const).default("human" as const),
    )
    .addOption(
      new Option("--role <role>", "admins manage members and types")
        .choices(["member", "admin"] as const).default("member" as const),
    )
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
            ? "They also need a ticket: radial ticket mint"
            : `Tell them to run: radial space join ${replica.space}`,
      )
    );

  about(
    "member",
    spaceCommand(
      member,
      "remove",
      "Revoke a member's grants, after which nothing they wrote counts",
    ),
    "actor",
  )
    .examples("radial member remove bob.example", "radial member remove @me")
    .action(async (actor, options) => {
      const { output } = await perform("removeMember", { ...options, actor });
      const { refs, alsoRemoved, held } = output;
      if (alsoRemoved.length > 0) {
        const names = alsoRemoved.map((did) => handleOf(did) ?? did).join(", ");
        notice(
          `Their grants lapse with them, which also removes ${names}. Add those again to keep them.`,
        );
      }
      if (held > 0) {
        notice(`A removal cannot list so many unsettled requests, so the oldest ${held} are held.`);
      }
      printRef(output, { refs, alsoRemoved, held });
    });

  readCommand(member, "list", "List the active members")
    .examples("radial member list")
    .action(async (options) => {
      const { members } = (await perform("showSpace", options)).output;
      await printTable(members.map((member) => ({ ...member, handle: handleOf(member.did) })), [
        { header: "did", value: ({ did }) => did },
        { header: "handle", value: ({ handle }) => handle },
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
