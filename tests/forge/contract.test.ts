import { startGitea } from "../../rig/gitea.ts";
import { startGitHub } from "../../rig/github/server.ts";
import { startGitLab } from "../../rig/gitlab/server.ts";
import { startTangled } from "../../rig/tangled/server.ts";
import { scenario } from "../daemon/team.ts";
import { forgeContract } from "./contract.ts";
import { onGitea, onGitHub, onGitLab, onTangled } from "./subjects.ts";

const FORGES = {
  "a real Gitea": [startGitea, onGitea],
  GitLab: [startGitLab, onGitLab],
  GitHub: [startGitHub, onGitHub],
  Tangled: [startTangled, onTangled],
};

for (const [name, [start, subjectOn]] of Object.entries(FORGES)) {
  scenario(`${name} keeps the forge contract`, async (t) => {
    await using server = await start();
    await forgeContract(t, await subjectOn(server));
  });
}
