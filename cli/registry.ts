import type { Program } from "../core/command/program.ts";

export const RADIAL: Program = {
  name: "radial",
  summary: "Commission and review work from coding agents, as a team, over atproto.",
  groups: {
    "Work": [],
    "Spaces and people": [],
    "Private spaces": [],
    "Other interfaces": [],
  },
  examples: [
    "radial auth login",
    "radial space create --name Acme",
    "radial project create --name app --git-url https://github.com/acme/app",
    "radial goal create --title 'Add dark mode'",
    "radial inbox",
  ],
};
