import type { Program } from "../core/command/program.ts";

export const RADIALD: Program = {
  name: "radiald",
  summary: "Run coding agents on a space's requests, each turn in a sandbox.",
  groups: {
    "Start here": [{
      name: "up",
      summary: "Put an agent to work on this checkout",
      load: () => import("./commands/up.ts"),
    }],
    "Set up": [
      { name: "init", summary: "Configure an agent", load: () => import("./commands/init.ts") },
      {
        name: "allow",
        summary: "Let a space use a repository",
        load: () => import("./commands/allow.ts"),
      },
      { name: "image", summary: "Build the turn image", load: () => import("./commands/image.ts") },
      {
        name: "codex",
        summary: "Sign codex in to ChatGPT",
        load: () => import("./commands/codex.ts"),
      },
      {
        name: "tangled",
        summary: "Show, publish and revoke an agent's ssh key",
        load: () => import("./commands/tangled.ts"),
      },
      {
        name: "doctor",
        summary: "Check the whole set-up",
        load: () => import("./commands/doctor.ts"),
      },
    ],
    "Operate": [
      {
        name: "run",
        summary: "Take requests until stopped",
        load: () => import("./commands/run.ts"),
      },
      {
        name: "status",
        summary: "Show what the daemon is doing",
        load: () => import("./commands/status.ts"),
      },
      {
        name: "turn",
        summary: "List, read, cancel and retry turns",
        load: () => import("./commands/turn.ts"),
      },
      {
        name: "shell",
        summary: "Open a shell in a project's environment",
        load: () => import("./commands/shell.ts"),
      },
      {
        name: "usage",
        summary: "Show turns, tokens and cost",
        load: () => import("./commands/usage.ts"),
      },
      {
        name: "claim",
        summary: "Reset a request's local state",
        load: () => import("./commands/claim.ts"),
      },
    ],
    "Private spaces": [{
      name: "device",
      summary: "List, rotate and retire device keys",
      load: () => import("../core/command/device.ts"),
    }, {
      name: "probe",
      summary: "Test whether the iroh endpoint starts",
      load: () => import("./commands/probe.ts"),
    }],
  },
  examples: ["radiald up", "radiald init", "radiald image build", "radiald run", "radiald status"],
};
