import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseConfigText } from "../../daemon/config/parse.ts";
import { startTeam } from "../daemon/team.ts";
import { postMessage } from "../../core/actions/message.ts";
import { output } from "../../rig/child.ts";
import { find, leave } from "../kept/marks.ts";
import { git } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";
import { NAMESPACE as namespace, startCluster } from "./cluster.ts";
import { runnerContract } from "./contract.ts";
import { CHECK, never, type RunSettings, sh, testRunner, TURN } from "../../rig/runner.ts";

/** Most of a pod's life is waiting, so steps overlap, which the sanitizers forbid. */
const CONCURRENT = { sanitizeOps: false, sanitizeResources: false, sanitizeExit: false };

Deno.test("on a Kubernetes cluster", CONCURRENT, async (t) => {
  await using cluster = await startCluster();
  const { core, batch, objects } = cluster;
  const open = (run: RunSettings = {}, dataDir?: string) => {
    const kubernetes = { ...cluster.run.kubernetes, ...run.kubernetes };
    return testRunner({ ...cluster.run, ...run, kubernetes }, dataDir);
  };
  async function existing(dataDir: string): Promise<string[]> {
    const labelSelector = `radial/daemon=${readdirSync(join(dataDir, "cluster-id"))}`;
    const lists = [
      await batch.listNamespacedJob({ namespace, labelSelector }),
      await core.listNamespacedPod({ namespace, labelSelector }),
    ];
    const all = lists.flatMap(({ items }) => items);
    return [...new Set(all.map(({ metadata }) => metadata.labels["radial/sandbox"]))];
  }
  const podOf = async (id: string) =>
    (await core.listNamespacedPod({ namespace, labelSelector: `radial/sandbox=${id}` })).items[0];

  const steps: Promise<boolean>[] = [];
  const begin = (name: string, fn: (t: Deno.TestContext) => Promise<void>) =>
    steps.push(t.step({ name, fn, ...CONCURRENT }));

  begin("the runner keeps the contract", (t) => runnerContract(t, { open, existing }));

  begin("a pod logs nothing, and its eviction ends its processes with the reason", async () => {
    await using runner = await open();
    const sandbox = await runner.acquire(TURN, never);
    const { metadata: { name }, spec } = await podOf(sandbox.id);
    assert.ok(spec.volumes.every(({ emptyDir }) => emptyDir));
    await sh(sandbox, "echo secret; echo secret >&2");
    assert.equal(await core.readNamespacedPodLog({ namespace, name, container: "sandbox" }), "");
    const running = sh(sandbox, "sleep 3600");
    await core.createNamespacedPodEviction({ namespace, name, body: { metadata: { name } } });
    const { code, stderr } = await running;
    assert.equal(code, 137);
    assert.match(stderr, /pod was evicted \(EvictionByEvictionAPI/);
  });

  begin("a pod that cannot start is given up with the reason", async () => {
    const nodeSelector = { pool: "absent" };
    await using crowded = await open({ kubernetes: { nodeSelector, startTimeoutMs: 4000 } });
    await using runner = await open();
    await Promise.all([
      assert.rejects(
        crowded.acquire(CHECK, never),
        /^UnavailableError: .*Unschedulable: 0\/1 nodes/,
      ),
      assert.rejects(
        runner.acquire({ ...CHECK, image: "NO:" }, never),
        /cannot pull the image NO:/,
      ),
    ]);
    assert.match(crowded.logged[0], /is waiting for a node: Unschedulable/);
    assert.deepEqual([await existing(crowded.dataDir), await existing(runner.dataDir)], [[], []]);
  });

  begin("radiald finishes a plan and an implementation as Jobs, which end if it dies", async () => {
    // A new node can take minutes over its first pod, which is longer than a team waits.
    await using first = await open();
    await (await first.acquire(TURN, never)).destroy();
    await using team = await startTeam();
    await using model = await startModel(
      shell(({ type }) =>
        type === "plan"
          ? [`radial artifact submit --title Plan --body "$(hostname): $(cat README.md)"`]
          : ["hostname >pod.txt", submit.implementation("Work", "Done.")]
      ),
    );
    const bot = await team.operator({
      machine: new Machine({ packed: true, installsHarnesses: true }),
      shell: undefined,
      env: { ...model.env, ...wayOut() },
      run: { ...cluster.run, sandbox: { warm: 1 } },
    });
    await bot.start();
    await bot.daemon.waitFor("Installed claude");
    const [plan, work] = await Promise.all(["plan", "implementation"].map(async (type) => {
      const { result } = await team.reaches(await team.ask({ type, assignee: bot.did }), "done");
      return team.index.artifact(result.uri);
    }));
    const podName = /^radial-[0-9a-f]{8}-\d+-\w{5}\b/;
    assert.match(plan.body, podName);
    assert.match(plan.body, /A sample/);
    assert.match(await git(team.repository.path, "show", `${work.branch}:pod.txt`), podName);

    // The first attempt asks, and is saved as it ends. The second has only its periodic copy.
    const hung = Promise.withResolvers<string[]>();
    model.script = shell(() => [leave("first"), submit.question("Go on?")]);
    const request = await team.ask({ type: "implementation", assignee: bot.did });
    const { question } = await team.reaches(request, "parked");
    model.script = ({ step, results }) =>
      step === 0
        ? { run: `${find("first")}; ${leave("second")}` }
        : (hung.resolve(results), { hang: true });
    await postMessage(team.alice, { parent: question, body: "Yes." });
    assert.match((await hung.promise).join(), /found first/);
    const [{ id }] = await bot.control.turns({ request: request.uri });
    const bundle = join(bot.machine.dataDir, `kept/turn-${id}/work.bundle`);
    const inherited = statSync(bundle).size;
    await team.sees(() => statSync(bundle).size > inherited);
    await bot.daemon.stop("SIGKILL");
    await team.sees(async () => {
      const pods = await Promise.all((await existing(bot.machine.dataDir)).map(podOf));
      return pods.some((pod) =>
        pod?.status.phase === "Succeeded" && !pod.metadata.deletionTimestamp
      );
    });
    const directory = join(tempDir(), "work");
    const out = await bot.machine.radiald(["turn", "checkout", `${id}`, directory]);
    assert.match(
      await output(["sh", "-c", find("second")], { cwd: directory }),
      /found/,
      out.stderr,
    );
    await using next = await open({}, bot.machine.dataDir);
    await next.sweep(never);
    assert.deepEqual(await existing(bot.machine.dataDir), []);
  });

  await Promise.all(steps);

  await t.step("the shipped role reaches no other namespace, and the seed is valid", async () => {
    await using runner = await open({ kubernetes: { namespace: "radial" } });
    await assert.rejects(
      runner.inspect(TURN.image, never),
      /^RadialError: the cluster refused: .*forbidden/,
    );
    const { data } = await core.readNamespacedConfigMap({ namespace: "radial", name: "radiald" });
    assert.equal(parseConfigText(data["radial.json"], "the seed").run.runner, "kubernetes");
  });

  await t.step("nothing is dispatched unless the policy allows only the daemon", async () => {
    await using wider = await open({ turnListen: { ...cluster.run.turnListen, port: 7412 } });
    await assert.rejects(wider.acquire(TURN, never), /radial-sandbox lets sandboxes reach/);
    await using runner = await open();
    const type = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" };
    const spec = { podSelector: {}, policyTypes: ["Egress"], egress: [{}] };
    await objects.create({ ...type, metadata: { namespace, name: "allow-all" }, spec });
    await assert.rejects(runner.acquire(CHECK, never), /allow-all lets sandboxes reach more than/);
    await objects.delete({ ...type, metadata: { namespace, name: "radial-sandbox" } });
    await assert.rejects(runner.acquire(TURN, never), /no NetworkPolicy radial-sandbox/);
    assert.deepEqual(await existing(runner.dataDir), []);
  });
});

Deno.test("a set-up that cannot work in a cluster is refused", async () => {
  const run = { runner: "kubernetes", turnListen: { advertise: "radiald" } } as const;
  await assert.rejects(testRunner({ runner: "kubernetes" }), /pods cannot reach radiald at 127/);
  await assert.rejects(testRunner({ ...run, turnTransport: "unix" }), /is for Docker only/);
  const home = tempDir({
    config: JSON.stringify({
      clusters: [{ name: "c", cluster: { server: "https://127.0.0.1" } }],
      contexts: [{ name: "c", context: { cluster: "c" } }],
    }),
  });
  const open = (file: string, context: string) =>
    testRunner({ ...run, kubernetes: { kubeconfig: join(home, file), context } });
  await assert.rejects(open("absent", "c"), /cannot read the kubeconfig/);
  await assert.rejects(open("config", "other"), /no Kubernetes cluster in the context other/);
});
