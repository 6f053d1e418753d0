import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod } from "@kubernetes/client-node";
import { RadialError, UnavailableError } from "../../../core/errors.ts";
import type { Cluster } from "./cluster.ts";
import { LABEL } from "./job.ts";

const POLL_MS = 250;
const SLOWEST_POLL_MS = 2000;
const REMOVAL_TIMEOUT_MS = 60_000;
/** A pod's status trails its processes by a moment. */
const STATUS_LAG_MS = 3000;
const MISSING_IMAGE = /^(ErrImageNeverPull|ImagePullBackOff|InvalidImageName)$/;

/** Waits for the pod of the Job `id` to run, and returns its name and its image's digest. */
export async function runningPod(
  cluster: Cluster,
  id: string,
  { timeoutMs, log }: { timeoutMs: number; log(message: string): void },
  signal: AbortSignal,
): Promise<{ pod: string; imageId: string }> {
  let told = false;
  let pod;
  for await (const _ of polls(timeoutMs, signal)) {
    const seen = pod !== undefined;
    pod = await podOf(cluster, id, signal);
    const failure = pod ? failureOf(pod) : seen ? lost("was deleted") : undefined;
    if (failure) throw failure;
    const status = pod?.status?.containerStatuses?.[0];
    if (status?.state?.running) return { pod: pod!.metadata!.name!, imageId: status.imageID };
    if (told || !pod || !unschedulable(pod)) continue;
    log(`sandbox ${id} is waiting for a node: ${unschedulable(pod)}`);
    told = true;
  }
  const reason = pod && unschedulable(pod) ||
    await lastWarning(cluster, pod?.metadata?.name ?? id, signal) || "no reason given";
  throw new UnavailableError(
    `the sandbox's pod did not start in ${timeoutMs / 1000} s (${reason}); ` +
      "make room in the cluster, or raise run.kubernetes.startTimeoutMs",
  );
}

/** Why a pod that ran no longer answers. */
export async function whyLost(cluster: Cluster, id: string): Promise<RadialError> {
  for await (const _ of polls(STATUS_LAG_MS)) {
    const pod = await podOf(cluster, id);
    const failure = pod ? failureOf(pod) : lost("was deleted");
    if (failure) return failure;
  }
  return lost("lost its connection to radiald");
}

/** Resolves once the Job and its pod are gone. */
export async function removeJob(cluster: Cluster, name: string): Promise<void> {
  const { batch, namespace } = cluster;
  const request = { namespace, name, propagationPolicy: "Foreground" };
  for await (const _ of polls(REMOVAL_TIMEOUT_MS)) {
    const gone = await cluster.ask((options) =>
      batch.deleteNamespacedJob(request, options).then(() => false, (error) => {
        if (error.code === 404) return true;
        throw error;
      })
    );
    if (gone) return;
  }
  throw new UnavailableError("its pod is still terminating");
}

async function* polls(timeoutMs: number, signal?: AbortSignal): AsyncGenerator<void> {
  const start = performance.now();
  for (let waited = 0; waited <= timeoutMs; waited = performance.now() - start) {
    yield;
    const ms = Math.min(Math.max(POLL_MS, waited / 20), SLOWEST_POLL_MS);
    await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

async function podOf(
  cluster: Cluster,
  id: string,
  signal?: AbortSignal,
): Promise<V1Pod | undefined> {
  const request = { namespace: cluster.namespace, labelSelector: `${LABEL.id}=${id}` };
  const list = await cluster.ask(
    (options) => cluster.core.listNamespacedPod(request, options),
    signal,
  );
  return list.items[0];
}

function failureOf({ metadata, status = {} }: V1Pod): RadialError | undefined {
  const disruption = status.conditions?.find(({ type, status }) =>
    type === "DisruptionTarget" && status === "True"
  );
  if (disruption) return lost(`was evicted (${told(disruption)})`);
  if (status.phase === "Failed" && status.reason) return lost(`was stopped (${told(status)})`);
  if (metadata?.deletionTimestamp) return lost("was deleted");
  for (
    const { state, lastState, image } of [
      ...status.containerStatuses ?? [],
      ...status.initContainerStatuses ?? [],
    ]
  ) {
    if (state?.waiting && MISSING_IMAGE.test(state.waiting.reason ?? "")) {
      return new RadialError(
        `the cluster cannot pull the image ${image} (${told(state.waiting)}); ` +
          "push it to a registry that the nodes reach, and check run.kubernetes.imagePullSecrets",
      );
    }
    const ended = state?.terminated ?? lastState?.terminated;
    if (ended?.reason === "OOMKilled") {
      return new RadialError("the sandbox ran out of memory; raise run.sandbox.memoryMb");
    }
    if (ended?.reason === "StartError") {
      return new RadialError(
        `the image ${image} cannot start (${told(ended)}); it needs sh and tar`,
      );
    }
    if (state?.terminated) return lost(`ended (${told(state.terminated)})`);
  }
}

function unschedulable({ status }: V1Pod): string | undefined {
  const condition = status?.conditions?.find(({ type }) => type === "PodScheduled");
  return condition?.status === "False" ? told(condition) : undefined;
}

/** A quota or an admission rule that stops a Job from making its pod shows only as an event. */
async function lastWarning(
  cluster: Cluster,
  name: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const fieldSelector = `involvedObject.name=${name},type=Warning`;
  const { core, namespace } = cluster;
  const { items } = await cluster.ask(
    (options) => core.listNamespacedEvent({ namespace, fieldSelector }, options),
    signal,
  );
  return items.length > 0 ? told(items.at(-1)!) : undefined;
}

function told({ reason, message }: { reason?: string; message?: string }): string {
  return [reason, message].filter(Boolean).join(": ").replace(/\s+/g, " ").trim();
}

function lost(what: string): UnavailableError {
  return new UnavailableError(`the sandbox's pod ${what}`);
}
