import type { Program } from "../core/command/program.ts";

export const RADIAL: Program = {
  name: "radial",
  summary: "Commission and review work from coding agents, as a team, over atproto.",
  groups: {
    "Work": [
      {
        name: "run",
        summary: "Ask an agent for work on this checkout, and watch it",
        load: () => import("./commands/run.ts"),
      },
      {
        name: "inbox",
        summary: "List what waits on you",
        load: () => import("./commands/inbox.ts"),
      },
      {
        name: "goal",
        summary: "File, label and close goals",
        load: () => import("./commands/goal.ts"),
      },
      {
        name: "request",
        summary: "Ask for work, and wait for it",
        load: () => import("./commands/request.ts"),
      },
      {
        name: "artifact",
        summary: "Read, compare, post and check out work",
        load: () => import("./commands/artifact.ts"),
      },
      {
        name: "review",
        summary: "Approve work or request changes",
        load: () => import("./commands/review.ts"),
      },
      {
        name: "message",
        summary: "Read and write in threads",
        load: () => import("./commands/message.ts"),
      },
      {
        name: "comment",
        summary: "Post and bless guests' comments",
        load: () => import("./commands/comment.ts"),
      },
      {
        name: "view",
        summary: "Save filters over the goals",
        load: () => import("./commands/view.ts"),
      },
      {
        name: "image",
        summary: "Upload and fetch pictures",
        load: () => import("./commands/image.ts"),
      },
      {
        name: "watch",
        summary: "Print events as they arrive",
        load: () => import("./commands/watch.ts"),
      },
    ],
    "Spaces and people": [
      {
        name: "auth",
        summary: "Log in and choose a profile",
        load: () => import("./commands/auth.ts"),
      },
      {
        name: "space",
        summary: "Create, join and choose spaces",
        load: () => import("./commands/space.ts"),
      },
      {
        name: "member",
        summary: "Add and remove members",
        load: () => import("./commands/member.ts"),
      },
      {
        name: "agent",
        summary: "See which agents take which work",
        load: () => import("./commands/agent.ts"),
      },
      {
        name: "project",
        summary: "Add and edit repositories",
        load: () => import("./commands/project.ts"),
      },
      {
        name: "type",
        summary: "Define types of artifact",
        load: () => import("./commands/type.ts"),
      },
    ],
    "Private spaces": [
      {
        name: "invite",
        summary: "Invite one person, with a ticket that works once",
        load: () => import("./commands/invite.ts"),
      },
      {
        name: "join",
        summary: "Join with a ticket, and make its space the default",
        load: () => import("./commands/join.ts"),
      },
      {
        name: "identity",
        summary: "Make and back up identities that need no account",
        load: () => import("./commands/identity.ts"),
      },
      {
        name: "ticket",
        summary: "Bring a member's other machine into a space",
        load: () => import("./commands/ticket.ts"),
      },
      {
        name: "private",
        summary: "Sync, inspect, back up and repair replicas",
        load: () => import("./commands/private.ts"),
      },
      {
        name: "device",
        summary: "List, rotate, retire and revoke device keys",
        load: () => import("../core/command/device.ts"),
      },
    ],
    "Other interfaces": [
      {
        name: "web",
        summary: "Open the web app",
        load: () => import("./commands/web.ts"),
      },
      {
        name: "mcp",
        summary: "Serve your own assistant over MCP",
        load: () => import("./commands/mcp.ts"),
      },
    ],
  },
  examples: [
    "radial run 'Add dark mode'",
    "radial auth login",
    "radial space create --name Acme",
    "radial project create --name app --git-url https://github.com/acme/app",
    "radial goal create --title 'Add dark mode'",
    "radial inbox",
  ],
};
