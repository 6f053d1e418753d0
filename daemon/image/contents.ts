import provision from "./provision.sh" with { type: "text" };

export const IMAGE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const COMMANDS: Record<string, string> = {
  "@anthropic-ai/claude-code": "claude",
  "@openai/codex": "codex",
  "@earendil-works/pi-coding-agent": "pi",
};

/** Each harness's npm package, by its command, at the version that the turn image has. */
export const HARNESS_PACKAGES: ReadonlyMap<string, { name: string; version: string }> = new Map(
  /^HARNESSES="(.*)"$/m.exec(provision)![1].split(" ").map((spec) => {
    const [name, version] = spec.split(/(?<=.)@/);
    return [COMMANDS[name], { name, version }];
  }),
);

/** What the turn image has that another image may have to be given. */
export const IMAGE_PROGRAMS: ReadonlySet<string> = new Set(
  ["git", "gh", "node", "npm", "micromamba", ...HARNESS_PACKAGES.keys()],
);
