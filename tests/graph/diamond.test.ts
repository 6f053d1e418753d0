import assert from "node:assert/strict";
import { git } from "../../rig/git.ts";
import { quote, submit } from "../../rig/model.ts";
import { scenario, startTeam } from "../daemon/team.ts";

const TASKS = [
  { key: "schema", title: "Schema" },
  { key: "api", title: "API", after: ["schema"] },
  { key: "ui", title: "UI", after: ["schema"] },
  { key: "client", title: "Client", after: ["api"] },
  { key: "theme", title: "Theme", after: ["ui"] },
  { key: "docs", title: "Docs", after: ["client", "theme"] },
];
const CHECKS = [{ name: "test", command: "! grep -r BROKEN --exclude-dir=.git ." }];
const PLAN = `echo ${quote(JSON.stringify(TASKS))} | ` +
  `${submit.artifact("Plan", "Six tasks.")} --tasks-file -`;

/** Each task records the files that it found, and the UI's first version fails its check. */
function firstTurn(key) {
  const more = { api: "echo api > routes", ui: "echo BROKEN > ui.css" }[key] ?? "true";
  return `found=$(ls *.task 2>/dev/null); echo $found > ${key}.task; ${more}`;
}
const ASKED = {
  fixUp: "echo mended > ui.css",
  update: "git merge origin/main; printf 'teammate\\napi\\n' > routes",
};

scenario("one approval takes a diamond to merged, whatever goes wrong on the way", async () => {
  await using team = await startTeam({ checks: CHECKS, fixUp: 1, defaultBranch: "main" });
  const { index, goal, machine, prompter, repository, sees } = team;
  const run = { observeMs: 1000, claims: { leaseMs: 9000 } };
  const operators = await Promise.all(["a", "b"].map((pds) => team.operator({ pds, run })));
  await Promise.all(operators.map((operator) => operator.start()));
  await sees(() => index.space().agents.length === 2);
  const radial = (...args) => machine.ok([...args, "--space", team.space]);
  const task = (key) => index.target(goal).requests.find(({ task }) => task?.key === key);
  const head = (key) => index.unit(task(key).result?.uri ?? "")?.versions.at(-1);

  const turns = [];
  prompter.onCue = async (cue) => {
    if (cue.type === "plan") return cue.run(PLAN);
    const { unit, asked } = await sees(() => index.request(cue.request));
    const { key, title } = index.request(unit).task;
    const name = [key, asked?.purpose].filter(Boolean).join(" ");
    turns.push(name);
    // The client's first turn hangs until its daemon is killed.
    if (name === "client" && turns.filter((it) => it === name).length === 1) return;
    cue.run(`${ASKED[asked?.purpose] ?? firstTurn(key)}; ${submit.implementation(title, name)}`);
  };
  const { result: plan } = await team.reaches(await team.ask(), "done");
  await radial("review", "post", plan.uri, "--verdict", "approve", "--start-when", "checked");

  await sees(() => turns.includes("client"));
  const { author } = await sees(() => task("client").claims.find(({ released }) => !released));
  const victim = operators.find(({ did }) => did === author);
  victim.daemon.kill("SIGKILL");
  await victim.daemon.exited;
  assert.notEqual((await sees(() => head("client"))).author, victim.did);
  await victim.start();

  await sees(() => head("docs")?.checksPassed);
  assert.equal(head("api").base, head("schema").branch);
  assert.equal(head("docs").base, `${head("docs").branch}-base`);
  assert.equal((await sees(() => head("docs").diffstat)).count, 1);
  assert.match(
    await radial("goal", "show", goal),
    /schema .*\n +├─ \w+ +api .*\n +│ +└─ \w+ +client .*\n +└─ \w+ +ui .*\n +└─ \w+ +theme .*\n +└─ \w+ +docs +review +Docs +also after client/,
  );
  await assert.rejects(radial("artifact", "merge", head("api").uri, "--force"), /stands on/);

  await repository.commit({ routes: "teammate\n" });
  await git(machine.home, "config", "--file", ".gitconfig", "user.name", "Alice");
  await git(machine.home, "config", "--file", ".gitconfig", "user.email", "alice@example.com");
  const tidy = ["--delete-branch", "--close-goal", "--timeout", "5m"];
  await radial("goal", "merge", goal, "--squash", "--unreviewed", ...tidy);

  const onMain = (file) => git(repository.path, "show", `main:${file}`);
  assert.equal(await onMain("routes"), "teammate\napi");
  assert.equal(await onMain("ui.css"), "mended");
  assert.equal(await onMain("client.task"), "api.task schema.task");
  assert.equal(await onMain("docs.task"), "api.task client.task schema.task theme.task ui.task");
  assert.equal(await git(repository.path, "rev-list", "--count", "main"), "8");
  assert.equal(await git(repository.path, "branch", "--list", "radial/*"), "");
  assert.deepEqual(
    turns.toSorted(),
    ["api", "api update", "client", "client", "docs", "schema", "theme", "ui", "ui fixUp"],
  );
  const { units, goal: { state } } = index.target(goal);
  assert.equal(units.flatMap(({ versions }) => versions.flatMap((it) => it.reviews)).length, 1);
  assert.equal(state, "ended");
});
