import { RadialError } from "../../errors.ts";
import { goalNamed, typeNamed, viewNamed } from "../../names.ts";
import { shortId } from "../../records/id.ts";
import { requireSiteCanRead, requireSiteFolder } from "../../site-address.ts";
import { siteLink } from "../../site-link.ts";
import { read } from "../operation.ts";
import { didOf } from "../resolve.ts";

export const showSpace = read({
  summary: "A space's members, agents, projects, artifact types and saved views.",
  input: () => ({}),
  run: ({ index }) => index.space(),
});

export const showLink = read({
  summary: "A link at which anyone can read a public space, or one of its goals, in a browser.",
  input: ({ optional }) => ({ goal: optional, site: optional }),
  refs: ["goal"],
  notIn: { web: "a page's address is its link" },
  run({ index }, { goal, site: given }) {
    const space = index.space();
    requireSiteCanRead(space);
    const site = given === undefined ? space.site : requireSiteFolder(given);
    if (!site) {
      throw new RadialError(
        `the space ${space.name} has no site; give --site, or have an admin run \`radial space site URL\``,
      );
    }
    const path = goal === undefined ? "" : `/goals/${shortId(goalNamed(index, goal))}`;
    return { url: siteLink(site, space.uri, path) };
  },
});

export const showMember = read({
  summary: "A member's grants, and an agent's profiles.",
  input: ({ text }) => ({ actor: text }),
  async run(context, { actor }) {
    const { index, identities } = context;
    const did = await didOf(context, actor);
    const member = index.member(did);
    if (!member) throw new RadialError(`${actor} is not a member; see \`radial member list\``);
    const agents = index.space().agents.filter(({ author }) => author === did);
    return { ...member, handle: identities.handleOf(did), agents };
  },
});

export const showType = read({
  summary: "A type of artifact with its instructions.",
  input: ({ text }) => ({ name: text }),
  refs: ["name"],
  run: ({ index }, { name }) => typeNamed(index, name),
});

export const showView = read({
  summary: "A saved view's filter.",
  input: ({ text }) => ({ name: text }),
  refs: ["name"],
  notIn: { mcp: "show_space has every view whole" },
  run: ({ index, viewer }, { name }) => viewNamed(index, name, viewer()),
});
