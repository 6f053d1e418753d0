import { shellWord } from "../../text/shell.ts";
import { type Folder, string, strings, table } from "../folder.ts";
import { DRIVES_BROWSER, type Findings, type Install, type Wish } from "../language.ts";

const MANIFEST = "pyproject.toml";
const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_.](dev|tests?|testing))?\.txt$/;
/** A requirement that is a folder of the repository, and is installed as a copy or compiled. */
const LOCAL = /^(-e\s*|--editable[\s=]*)?(\.|[\w-]+\/)|\bfile:/;
const TEST_FILE = /^([^/]+\/){0,2}(conf)?test[^/]*\.py$/;
const LOCKFILES = ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"];
/** What projects call the dependencies of their tests, the most exact first. */
const TEST_GROUPS = ["test", "tests", "testing", "dev"];
/** Build backends whose editable install only points at the sources. */
const COMPILES_NOTHING = /^(flit_core|hatchling|poetry|pdm|uv_build)\b/;

export function python(folder: Folder): Findings | undefined {
  const requirements = [...folder.names].filter((name) => REQUIREMENTS.test(name));
  const file = folder.find(MANIFEST, "Pipfile", "setup.py") ?? requirements[0];
  if (!file) return undefined;
  const manifest = folder.toml(MANIFEST);
  const pipfile = folder.toml("Pipfile");
  const [project, poetry] = [table(manifest.project), table(manifest, "tool", "poetry")];
  const build = table(manifest["build-system"]);
  const extras = table(project["optional-dependencies"]);
  const groups = table(manifest["dependency-groups"]);
  const extra = TEST_GROUPS.find((name) => name in extras);
  const group = TEST_GROUPS.find((name) => name in groups);
  const packaged = folder.has("setup.py") || "build-backend" in build;

  const tables = [
    poetry.dependencies,
    ...TEST_GROUPS.map((name) => table(poetry, "group", name).dependencies),
    pipfile.packages,
    pipfile["dev-packages"],
  ].map((value) => table(value));
  const required = [
    ...strings(project.dependencies),
    ...strings(extra && extras[extra]),
    ...strings(group && groups[group]),
    ...requirements.flatMap((name) => folder.lines(name)),
    ...tables.flatMap(Object.keys),
  ];
  const dependencies = required.flatMap(condaPackage);
  const local = required.some((line) => LOCAL.test(line)) ||
    [...tables, table(manifest, "tool", "uv", "sources")].flatMap(Object.values)
      .some((source) => "path" in table(source) || "workspace" in table(source));
  const names = dependencies.map((spec) => spec.split(/[<>=!~]/)[0]);

  const requires = table(pipfile.requires);
  const pinned = string(requires.python_full_version) ?? string(requires.python_version);
  const runtime = /^(?:python-|(?=pypy))(\S+)/.exec(folder.text("runtime.txt"))?.[1];
  const version = string(project["requires-python"]) ?? string(table(poetry.dependencies).python);
  const tools: Wish[] = [
    { name: "python", version: runtime, file: runtime ? "runtime.txt" : file },
    { name: "python", version: pinned, file: "Pipfile" },
    { name: "python", version, file },
  ];
  if (names.some((name) => DRIVES_BROWSER.test(name))) tools.push({ name: "chromium", file });
  const lockfile = folder.find(...LOCKFILES);
  if (!lockfile && folder.within("uv.lock")) return { tools };
  const empty = required.length === 0 && !packaged && !("uv" in table(manifest.tool));
  if (empty && folder.within(MANIFEST)) return { tools };

  function choose(): Pick<Install, "command" | "program"> | undefined {
    if (lockfile === "uv.lock") {
      const more = `${extra ? ` --extra ${extra}` : ""}${group ? ` --group ${group}` : ""}`;
      return { program: "uv", command: `uv sync --frozen --python .venv/bin/python${more}` };
    }
    if (lockfile === "poetry.lock" || "dependencies" in poetry) {
      return { program: "poetry", command: "poetry install --no-interaction" };
    }
    if (lockfile === "pdm.lock") return { program: "pdm", command: "pdm sync" };
    if (folder.has("Pipfile")) {
      return { program: "pipenv", command: `pipenv ${lockfile ? "sync" : "install"} --dev` };
    }
    const wanted = [
      ...packaged ? ["-e", extra ? `.[${extra}]` : "."] : [],
      ...!packaged && "name" in project ? ["-r", MANIFEST, ...extra ? ["--extra", extra] : []] : [],
      ...group ? ["--group", group] : [],
      ...requirements.flatMap((name) => ["-r", name]),
    ];
    if (wanted.length === 0) return undefined;
    return { program: "uv", command: `uv pip install ${wanted.map(shellWord).join(" ")}` };
  }
  const chosen = choose();
  const backend = string(build["build-backend"]) ?? "setuptools";
  const builders = "requires" in build ? strings(build.requires) : ["setuptools"];
  if (/^(hatchling|pdm)/.test(backend)) builders.push("editables");
  if (chosen) tools.push({ name: chosen.program, file: lockfile ?? file });
  const prefix = folder.pathOf("");
  const tests = [...folder.files.entries.keys()].filter((path) =>
    path.startsWith(prefix) && TEST_FILE.test(path.slice(prefix.length))
  );
  const pytest = names.includes("pytest") || tests.some((path) => path.endsWith("conftest.py"));
  return {
    tools,
    install: chosen && {
      ...chosen,
      file: lockfile ?? file,
      builds: local || packaged && !COMPILES_NOTHING.test(backend),
      python: {
        packages: [
          ...new Set([...dependencies, ...packaged ? builders.flatMap(condaPackage) : []]),
        ],
        editable: packaged,
      },
    },
    test: pytest ? "pytest" : tests.length > 0 ? "python -m unittest" : undefined,
  };
}

/** A requirement as conda spells it. One for some platforms only, or from a URL, is left out. */
function condaPackage(requirement: string): string[] {
  const [, name, range] = /^([a-z\d][\w.-]*)(?:\[[^\]]*\])?\(?((?:[<>=!~][\w<>=!~.,*]+)?)\)?\\?$/i
    .exec(requirement.replace(/\s/g, "")) ?? [];
  if (!name || name === "python") return [];
  return [name.toLowerCase().replaceAll("_", "-") + range];
}
