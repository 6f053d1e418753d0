import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { parseGitUrl } from "../../core/git/url.ts";

const gitUrl = z.string().trim().superRefine((text, context) => {
  try {
    parseGitUrl(text);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
  }
});

const pathInside = z.string().trim().min(1).refine(
  (path) => !/^\/|(^|\/)(\.\.|\.git)(\/|$)|\p{Cc}/iu.test(path),
  "expected a path inside the repository, such as .env.test",
);

const allowedRepository = z.strictObject({
  space: z.string().trim().startsWith("at://").describe("The space's at:// URI."),
  url: gitUrl.describe("The repository, spelled as this machine should reach it."),
  publish: z.boolean().default(false).describe(
    "Consent to work on a non-public repository in a public space, where anyone can read what turns write about it.",
  ),
  publishCode: z.boolean().optional().describe(
    "With publish: consent to publish each implementation's diff too, with the whole of each file that it changes. Without it, members of a public space need a clone to review.",
  ),
  workflows: z.boolean().default(false).describe("Let turns push changes to CI workflow files."),
  sign: z.union([z.boolean(), z.string().trim().startsWith("/")]).optional().describe(
    "Sign turns' commits: true for the key in your git settings, or the path of an ssh key. The key stays outside the sandbox.",
  ),
  devcontainer: z.boolean().optional().describe(
    "Consent to build the repository's devcontainer.json on this machine's engine, and run in its image.",
  ),
  copy: z.array(z.union([
    pathInside,
    z.strictObject({
      from: z.string().trim().startsWith("/").describe("The file on this machine."),
      to: pathInside.describe("Its path in the checkout."),
    }),
  ])).max(100).optional().describe(
    "Ignored files to copy into each checkout, such as `.env.test`. A plain path is taken from a local repository. Agents and checks can read them.",
  ),
  firstCommit: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "expected a whole commit id")
    .optional().describe(
      "For a local path: a commit that the repository must have, so that another one at that path is not allowed too.",
    ),
});

const forge = z.strictObject({
  kind: z.enum(["github", "gitlab", "gitea", "tangled", "git"]).describe(
    "What runs on the host. Forgejo is `gitea`.",
  ),
  api: z.url({ protocol: /^https?$/ }).optional().describe(
    "The forge's API, if not at its usual address.",
  ),
  pollSeconds: z.number().min(1).max(86_400).optional().describe(
    "How often to look for merged work. The default is 30.",
  ),
  ssh: z.record(z.string().trim().toLowerCase(), z.url({ protocol: /^ssh$/ })).optional().describe(
    "Tangled: where each knot takes ssh, by the knot's host, such as ssh://git@knot.example:2222.",
  ),
  hostKeys: z.array(z.string().trim().regex(/^\S+ +\S+ +\S.*$/, "expected a known_hosts line"))
    .optional().describe("Tangled: known_hosts lines for knots, as `ssh-keyscan` prints them."),
});

export const forgeSettings = {
  repos: z.array(allowedRepository).default([]).describe(
    "The pairs of space and repository that your credentials, local paths and private network may be used for. `radiald allow` adds to it.",
  ),
  forges: z.record(z.string().trim().toLowerCase(), forge).default({}).describe(
    "Forges by host. github.com, gitlab.com, codeberg.org and tangled.org are known; any other host is plain git unless named here.",
  ),
};

export type AllowedRepository = z.infer<typeof allowedRepository>;
export type ForgeEntry = z.infer<typeof forge>;

export interface ForgeSettings {
  repos: AllowedRepository[];
  forges: Record<string, ForgeEntry>;
  credentials: "broker" | "forward";
}
