import { join } from "node:path";
import { namesIn } from "../../core/stored.ts";
import { reservedBranch } from "../../daemon/turn/branch.ts";
import type { Site } from "./site.ts";
import { type Stage, WARM_SANDBOXES } from "./stage.ts";

/** What idle daemons hold beyond their warm sandboxes, their standbys for checks and their guard. */
export async function idleOrphans({ engine, sites }: Stage): Promise<string[]> {
  const containers = await engine.docker.listContainers({ all: true });
  return sites.flatMap(({ name, machine: { dataDir } }) => {
    const own = containers.filter(({ Labels }) => Labels["radial.data-dir"] === dataDir);
    const names = own.map(({ Names }) => Names[0].slice(1));
    const [guards, checks] = ["guard", "check"].map((purpose) =>
      own.filter(({ Labels }) => Labels["radial.purpose"] === purpose).length
    );
    const excess = guards > 1 || Math.max(checks, own.length - guards - checks) > WARM_SANDBOXES;
    return [
      ...own.filter(({ State }) => excess || State !== "running")
        .map(({ Names, State }) => `${name}, idle, has the ${State} container ${Names[0]}`),
      ...namesIn(join(dataDir, "sandboxes")).filter((directory) => !names.includes(directory))
        .map((directory) => `${name}, idle, has the directory of sandbox ${directory}`),
    ];
  });
}

/** What is left on the engine, the machines and the forge once the daemons have stopped. */
export async function finalOrphans({ engine, sites, spaces }: Stage): Promise<string[]> {
  const containers = await engine.docker.listContainers({ all: true });
  const found = containers.map(({ Names }) => `the container ${Names[0]} is left`);
  for (const site of sites) {
    const { dataDir } = site.machine;
    const files = ["sandboxes", "work/checkouts"]
      .flatMap((folder) => namesIn(join(dataDir, folder)).map((name) => join(folder, name)));
    found.push(
      ...[...files, ...await processesOf(site)].map((what) => `${site.name} left ${what}`),
    );
  }
  for (const { index, repository } of Object.values(spaces)) {
    const reserved = index.requests({ type: "implementation" }).map(reservedBranch);
    for (const branch of (await repository.heads()).keys()) {
      if (branch === repository.git.branch || reserved.includes(branch)) continue;
      found.push(`the branch ${branch} belongs to no request`);
    }
  }
  return found;
}

/** Whatever runs in a site's network and did not before its first daemon. */
async function processesOf(site: Site): Promise<string[]> {
  const left = (await site.processes()).filter((pid) => !site.fixtures.includes(pid));
  return left.map((pid) => `process ${pid}`);
}
