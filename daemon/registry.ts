import type { Program } from "../core/command/program.ts";

export const RADIALD: Program = {
  name: "radiald",
  summary: "Run coding agents on a space's requests, each turn in a sandbox.",
  groups: {
    "Start here": {
      up: "Put an agent to work on this checkout",
    },
    "Set up": {
      init: "Configure an agent",
      allow: "Let a space use a repository",
      image: "Build the turn image",
      codex: "Sign codex in to ChatGPT",
      tangled: "Show, publish and revoke an agent's ssh key",
      doctor: "Check the whole set-up",
    },
    "Operate": {
      run: "Take requests until stopped",
      status: "Show what the daemon is doing",
      turn: "List, read, cancel and retry turns",
      shell: "Open a shell in a project's environment",
      usage: "Show turns, tokens and cost",
      claim: "Reset a request's local state",
    },
    "Private spaces": {
      device: "List, rotate and retire device keys",
      probe: "Test whether the iroh endpoint starts",
    },
  },
  load: (name) =>
    name === "device" ? import("../core/command/device.ts") : import(`./commands/${name}.ts`),
  examples: ["radiald up", "radiald init", "radiald image build", "radiald run", "radiald status"],
};
