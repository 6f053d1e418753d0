import type { Program } from "../core/command/program.ts";

export const RADIAL: Program = {
  name: "radial",
  summary: "Commission and review work from coding agents, as a team, over atproto.",
  groups: {
    "Work": {
      run: "Ask an agent for work on this checkout, and watch it",
      status: "Show what runs, what waits on you and what is stuck",
      inbox: "List what waits on you",
      search: "Find a word in anything that the space holds",
      goal: "File, label and close goals",
      import: "File issues from GitHub, Gitea, GitLab, Linear or Jira as goals",
      request: "Ask for work, and wait for it",
      schedule: "Have work done at set times",
      artifact: "Read, compare, post and check out work",
      review: "Approve work or request changes",
      allowance: "See and withdraw what agents may ask for",
      message: "Read and write in threads",
      comment: "Post and bless guests' comments",
      view: "Save filters over the goals",
      image: "Upload and fetch pictures",
      notify: "Be told on your desktop or in chat when something waits on you",
      watch: "Print events as they arrive",
    },
    "Spaces and people": {
      auth: "Log in and choose a profile",
      space: "Create, join and choose spaces",
      member: "Add and remove members",
      agent: "See which agents take which work",
      project: "Add and edit repositories",
      type: "Define types of artifact",
    },
    "Private spaces": {
      invite: "Invite one person, with a ticket that works once",
      join: "Join with a ticket, and make its space the default",
      identity: "Make and back up identities that need no account",
      ticket: "Bring a member's other machine into a space",
      private: "Sync, inspect, back up and repair replicas",
      device: "List, rotate, retire and revoke device keys",
    },
    "Other interfaces": {
      web: "Open the web app",
      mcp: "Serve your own assistant over MCP",
    },
  },
  load: (name) =>
    name === "device" ? import("../core/command/device.ts") : import(`./commands/${name}.ts`),
  examples: [
    "radial run 'Add dark mode'",
    "radial auth login",
    "radial space create --name Acme",
    "radial project create --name app --git-url https://github.com/acme/app",
    "radial goal create --title 'Add dark mode'",
    "radial inbox",
  ],
};
