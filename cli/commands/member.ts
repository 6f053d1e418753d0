import { type Command, Option } from "@commander-js/extra-typings";
import { examples } from "../../core/command/options.ts";
import { notice, printRef, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import { findGrantee } from "../operations/members.ts";
import { didOf } from "../operations/reading.ts";
import { about, readCommand, spaceCommand } from "../options.ts";
import { handleOf, nameOf } from "../people.ts";
import { openForWriting, openScope } from "../scope.ts";
import { byline, heading, item, page, section } from "../show/layout.ts";
import { printWritten } from "../show/written.ts";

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
    .addHelpText(
      "after",
      examples(
        "radial member add bob.example",
        "radial member add --actor bot.example --kind agent",
      ),
    )
    .action(async (name, options) => {
      const { addMember } = await import("../../core/actions/member.ts");
      const scope = await openForWriting(options);
      const { kind, role } = options;
      const { space } = scope.replica;
      const did = await findGrantee(scope, name);
      const ref = await addMember(scope, { did, kind, role });
      printWritten(
        ref,
        () =>
          scope.workspace.isPrivate(space)
            ? "They also need a ticket: radial ticket mint"
            : `Tell them to run: radial space join ${space}`,
      );
    });

  about(
    "member",
    spaceCommand(
      member,
      "remove",
      "Revoke a member's grants, after which nothing they wrote counts",
    ),
    "actor",
  )
    .addHelpText("after", examples("radial member remove bob.example", "radial member remove @me"))
    .action(async (name, options) => {
      const { removeMember } = await import("../../core/actions/member.ts");
      const scope = await openForWriting(options);
      const { refs, alsoRemoved, held } = await removeMember(scope, {
        did: await didOf(scope, name),
      });
      if (alsoRemoved.length > 0) {
        const names = alsoRemoved.map((did) => handleOf(did) ?? did).join(", ");
        notice(
          `Their grants lapse with them, which also removes ${names}. Add those again to keep them.`,
        );
      }
      if (held > 0) {
        notice(`A removal cannot list so many unsettled requests, so the oldest ${held} are held.`);
      }
      printRef(refs.at(-1)!, { refs, alsoRemoved, held });
    });

  readCommand(member, "list", "List the active members")
    .addHelpText("after", examples("radial member list"))
    .action(async (options) => {
      const { members } = (await openScope(options)).index.space();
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
    .addHelpText("after", examples("radial member show bob.example"))
    .action(async (name, options) => {
      const scope = await openScope(options);
      const did = await didOf(scope, name);
      const member = scope.index.member(did);
      if (!member) throw new RadialError(`${name} is not a member; see \`radial member list\``);
      const agents = scope.index.space().agents.filter(({ author }) => author === did);
      const { kind, role, founder, grants } = member;
      printResult({ ...member, handle: handleOf(did), agents }, () =>
        page(
          heading(nameOf(did), {
            did,
            handle: handleOf(did),
            kind,
            role: founder ? "founder" : role,
          }),
          section(
            "Grants",
            grants.map((grant) => item(grant.id, grant.kind, grant.role, `from ${byline(grant)}`)),
          ),
          section(
            "Profiles",
            agents.map((agent) =>
              item(agent.profile, agent.harness, agent.artifactTypes.join(", "))
            ),
          ),
        ));
    });
}
