import { type Command, Option } from "@commander-js/extra-typings";
import { notice, onTerminal, printRef, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { UsageError } from "../../core/errors.ts";
import { looksLikeRef, spaceNamed } from "../../core/names.ts";
import { formatRef } from "../../core/records/uri.ts";
import { spaceOfLink } from "../../core/site-link.ts";
import { setDefaultSpace } from "../default-space.ts";
import { about, readCommand, spaceCommand, withProfile } from "../options.ts";
import { nameOf } from "../people.ts";
import { show, write } from "../perform.ts";
import { listSpaces, openScope, openWorkspace } from "../scope.ts";
import { heading, item, page, person, quoted, section, text } from "../show/layout.ts";

export function define(space: Command): void {
  about(
    "name",
    withProfile(space.command("create").description("Found a space, and make it the default")),
  )
    .option("--description <text>", "what it is for")
    .option("--private", "keep its records off every PDS; otherwise anyone can read them")
    .option("--no-builtins", "do not publish the built-in artifact types")
    .examples(
      "SPACE=$(radial space create Acme --description 'Open development')",
      "radial space create --private --name Skunkworks",
    )
    .action(async (name, options) => {
      const { foundSpace } = await import("../founding.ts");
      const { space, types } = await foundSpace({ ...options, name });
      if (onTerminal()) {
        notice(
          `${name} is now the default space. ${
            options.private ? "It is private." : "Anyone can read it."
          }`,
        );
      }
      printRef(space, { space, types });
    });

  about(
    "space",
    withProfile(
      space.command("join").description(
        "Read a public space from its URI or link, and make it the default",
      ),
    ),
  )
    .examples("radial space join at://did:plc:…/com.disnetdev.radial.space/3lbq…")
    .action(async (given, options) => {
      const ref = spaceOfLink(given) ?? given;
      if (!looksLikeRef(ref)) {
        throw new UsageError(
          `"${ref}" is not an at:// URI; a member's \`radial space show\` prints the space's`,
        );
      }
      const { index, viewer } = await openScope({ ...options, space: ref });
      const { uri, cid, name } = index.space();
      const did = viewer();
      await setDefaultSpace(uri);
      if (!did) notice(`You can read ${name}. To write, log in with \`radial auth login\`.`);
      else if (!index.member(did)) {
        notice(`You can read ${name}. To write, ask an admin to run \`radial member add ${did}\`.`);
      } else if (onTerminal()) notice(`${name} is now the default space.`);
      printRef({ uri, cid: cid! }, {
        name,
        member: did !== undefined && index.member(did) !== undefined,
      });
    });

  about(
    "space",
    space.command("use").description("Choose the space that commands use when they name none"),
  )
    .examples("radial space use Acme")
    .action(async (text) => {
      const space = await spaceNamed(openWorkspace(), text);
      const { uri, name } = (await openScope({ space, offline: !looksLikeRef(text) })).index
        .space();
      await setDefaultSpace(uri);
      notice(`${name} is now the default space.`);
      printResult({ uri, name }, () => undefined);
    });

  withProfile(space.command("list").description("List the spaces held on this machine"))
    .examples("radial space list")
    .action(async () => {
      await printTable(await listSpaces(), [
        { header: "id", value: ({ uri }) => uri, display: ({ id }) => id, colour: () => "cyan" },
        text("name", ({ name }) => name),
        { header: "visibility", value: (space) => space.private ? "private" : "public" },
        person("founder", ({ founder }) => founder),
        { header: "default", value: (space) => space.default ? "default" : undefined },
      ], "No spaces yet. Run `radial space create` or `radial space join`.");
    });

  readCommand(space, "show", "Show a space with its members and projects")
    .argument("[space]", "by default the default space")
    .examples("radial space show", "radial space show Acme --json")
    .action((name, options) =>
      show("showSpace", { ...options, space: name ?? options.space }, (_, space) =>
        page(
          heading(space.name, {
            id: space.id,
            visibility: space.private ? "private" : "public",
            founder: nameOf(space.founder),
            "guest comments": space.guestComments ? "invited" : "not invited",
            site: space.site,
            types: space.types.map(({ name }) => name).join(", "),
            ref: formatRef({ uri: space.uri, cid: space.cid! }),
          }),
          quoted(space.description),
          section(
            "Members",
            space.members.map(({ did, kind, role }) => item(nameOf(did), kind, role)),
          ),
          section("Projects", space.projects.map(({ id, name, gitUrl }) => item(id, name, gitUrl))),
        ))
    );

  readCommand(
    space,
    "doctor",
    "List the records that were left out, and the members who cannot be read",
  )
    .argument("[space]", "by default the default space")
    .examples("radial space doctor", "radial space doctor --json | jq -r .digest")
    .action(async (name, options) => {
      const { indexDigest } = await import("../../core/replica/digest.ts");
      const { index, failures } = await openScope({ ...options, space: name ?? options.space });
      const problems = index.problems();
      const digest = await indexDigest(index);
      printResult({ space: index.space().uri, digest, problems, failures }, () =>
        page(
          heading(index.space().name, {
            digest,
            "left out": problems.length,
            unreadable: failures.length,
          }),
          section("Left out", problems.map(({ uri, reason }) => item(uri, reason))),
          section("Unreadable", failures.map(({ did, reason }) => item(nameOf(did), reason))),
        ));
    });

  readCommand(space, "link", "Print a link at which anyone can read a public space in a browser")
    .option("--goal <goal>", "link to this goal")
    .option("--site <url>", "where the hosted web app is; by default the space's site")
    .examples("radial space link", "radial space link --goal 'dark mode'")
    .action((options) => show("showLink", options, (_, { url }) => url));

  spaceCommand(space, "site", "Say where the hosted web app is, for links and pulls, as an admin")
    .argument("[url]", "the address that it was built for")
    .option("--clear", "have no site")
    .examples("radial space site https://acme.example/radial/")
    .action((url, options) => {
      if ((url === undefined) !== Boolean(options.clear)) {
        throw new UsageError("give either the site's URL or --clear");
      }
      return write("setSite", { ...options, url });
    });

  spaceCommand(
    space,
    "guest-comments",
    "Say whether the web app invites comments from non-members, as an admin",
  )
    .addOption(
      new Option("--enabled <boolean>", "it changes nothing about who may write")
        .choices(["true", "false"] as const).makeOptionMandatory(),
    )
    .examples("radial space guest-comments --enabled true")
    .action((options) =>
      write("setGuestComments", { ...options, enabled: options.enabled === "true" })
    );
}
