import { join } from "node:path";
import { VERSION } from "../../core/version.ts";
import { output } from "../../rig/child.ts";
import { program } from "../../rig/programs.ts";
import type { PackageJob } from "./job.ts";
import {
  gzipped,
  lastCommit,
  move,
  systemTree,
  template,
  UNITS,
  writeSystemTree,
} from "./system.ts";
import { DOCS, type Tree, writeTree } from "./tree.ts";

const ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };

export async function makeDeb(job: PackageJob, work: string): Promise<string> {
  const dpkgDeb = await program("dpkg-deb", { apt: ["dpkg"] });
  const root = join(work, "root");
  const tree = await debianTree(job);
  await writeSystemTree(tree, root);

  const ARCHITECTURE = ARCHITECTURES[job.target.architecture];
  const [SIZE] = (await output(["du", "-sk", root])).split("\t");
  const settings = [...tree.keys()].filter((path) => path.startsWith("etc/"));
  const others = [...tree.keys()].filter((path) => !settings.includes(path));
  const control: Tree = new Map([
    ["control", { contents: await template("deb/control", job, { ARCHITECTURE, SIZE }) }],
    ["conffiles", { contents: settings.map((path) => `/${path}\n`).join("") }],
    ["md5sums", { contents: `${await output(["md5sum", ...others], { cwd: root })}\n` }],
  ]);
  for (const name of ["postinst", "prerm", "postrm"]) {
    control.set(name, { contents: await template(`deb/${name}`, job), mode: 0o755 });
  }
  await writeTree(control, join(root, "DEBIAN"));

  const file = join(work, `radial_${VERSION}-1_${ARCHITECTURE}.deb`);
  const compression = job.fast ? ["-Znone"] : ["-Zgzip", "-z6"];
  await output([dpkgDeb, "--root-owner-group", ...compression, "--build", root, file]);
  return file;
}

/** The system's files, under the names that Debian's policy gives them. */
async function debianTree(job: PackageJob): Promise<Tree> {
  const tree = await systemTree(job);
  const docs = `usr/${DOCS}`;
  move(tree, `${docs}/LICENSE`, `${docs}/copyright`);
  move(tree, `${docs}/CHANGELOG.md`, `${docs}/changelog.gz`);
  move(tree, `${docs}/THIRD-PARTY-NOTICES`, `${docs}/THIRD-PARTY-NOTICES.gz`);
  for (const unit of UNITS) move(tree, unit, unit.replace("usr/", ""));
  for (const path of [...tree.keys()].filter((path) => path.includes("/zsh/"))) {
    move(tree, path, path.replace("site-functions", "vendor-completions"));
  }
  const changelog = await template("deb/changelog", job, { DATE: await lastCommit("%cD") });
  const overrides = await template("deb/lintian-overrides", job);
  return tree
    .set(`${docs}/changelog.Debian.gz`, gzipped(changelog))
    .set("usr/share/lintian/overrides/radial", { contents: overrides });
}
