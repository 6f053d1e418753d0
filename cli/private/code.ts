// Gets an artifact's commit from the member whose machine has the project's repository.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice } from "../../core/command/output.ts";
import { RadialError, UnavailableError } from "../../core/errors.ts";
import type { ArtifactView, ProjectView } from "../../core/fold/views.ts";
import { isRepository } from "../../core/git/local.ts";
import { runGit } from "../../core/git/run.ts";
import { exchangeOnce } from "../../core/private/endpoint/exchange.ts";
import { readChunks } from "../../core/private/files.ts";
import { openSpace } from "../../core/private/open.ts";
import { wishForCode } from "../../core/private/sync/code.ts";
import { MAX_HAVES } from "../../core/private/wire/messages.ts";
import { openWorkspace } from "../scope.ts";
import { askGit } from "../working-copy.ts";
import { nameIn } from "./scope.ts";

/** A connection can be lost on the way, as when either machine's network changes. */
const ATTEMPTS = 2;

/** Outside any working copy it makes one, and moves this process into it. */
export async function fetchFromPeer(
  uri: string,
  artifact: ArtifactView,
  project: ProjectView,
): Promise<void> {
  const root = await askGit("rev-parse", "--show-toplevel");
  const folder = resolve(project.name.replace(/[^\p{L}\p{N}_-]+/gu, "-"));
  if (!root && existsSync(folder)) {
    throw new RadialError(
      `${folder} exists; run this in it if it is the project, or else elsewhere`,
    );
  }
  const listed = root && await askGit("rev-list", "--all", `--max-count=${MAX_HAVES}`);
  if (root && listed && !isRepository(root, project.firstCommit)) {
    throw new RadialError(
      `this is no full copy of ${project.name}; run it outside any working copy to get a new one`,
    );
  }
  if (root && await askGit("cat-file", "-e", `${artifact.commit}^{commit}`) !== undefined) return;

  using space = openSpace(openWorkspace(), uri);
  const have = listed ? listed.split("\n") : [];
  using pack = await wishForCode(space, { artifact: artifact.uri, have });
  let reason: string | undefined;
  for (let attempt = 0; attempt < ATTEMPTS && !existsSync(pack.path); attempt++) {
    const { failures } = await exchangeOnce(space, { all: true }, interruptSignal());
    reason = failures.find(({ did }) => did === project.author)?.reason;
  }
  if (!existsSync(pack.path)) {
    throw new UnavailableError(
      `the code is on the machine of ${nameIn(space, project.author)}, which did not send it` +
        `${reason ? ` (${reason})` : ""}; ` +
        "try again while radiald runs there, or choose a remote that has it with --remote",
    );
  }
  if (!root) {
    const format = artifact.commit!.length === 64 ? "sha256" : "sha1";
    await runGit(["init", "--quiet", `--object-format=${format}`, "--", folder]);
    process.chdir(folder);
    notice(`Made a working copy in ${folder}.`);
  }
  await runGit(["index-pack", "--stdin"], { input: readChunks(pack.path) });
}
