import type {
  V1LabelSelector,
  V1NetworkPolicy,
  V1NetworkPolicyEgressRule,
  V1NetworkPolicyPeer,
} from "@kubernetes/client-node";
import { RadialError } from "../../../core/errors.ts";
import { inRange } from "../../../core/network/proxy.ts";

const DNS_PORT = 53;

/**
 * Throws unless the policy `name` limits the egress of pods with `labels`, and no policy lets them
 * reach more than the daemon's `port`. Policies add up, so one that allows everything undoes the rest.
 */
export function checkPolicies(
  policies: V1NetworkPolicy[],
  name: string,
  labels: Record<string, string>,
  { port, blockedRanges }: { port: number; blockedRanges: string[] },
): void {
  const applying = policies.filter(({ spec }) =>
    spec?.policyTypes?.includes("Egress") && selects(spec.podSelector ?? {}, labels)
  );
  if (!applying.some(({ metadata }) => metadata?.name === name)) {
    throw new RadialError(
      `no NetworkPolicy ${name} limits the egress of sandboxes; ` +
        "apply deploy/kubernetes/sandboxes.yaml, or fix run.kubernetes.networkPolicy",
    );
  }
  for (const { metadata, spec } of applying) {
    const rules = spec?.egress ?? [];
    const narrow = (rule: V1NetworkPolicyEgressRule): boolean =>
      isOnePort(rule, port) && Boolean(rule.to?.length) &&
      rule.to!.every((peer) => isOnePeer(peer, blockedRanges));
    if (rules.every(narrow)) continue;
    throw new RadialError(
      `the NetworkPolicy ${metadata?.name} lets sandboxes reach more than radiald's ` +
        `${port ? `port ${port}` : "port"}; apply deploy/kubernetes/sandboxes.yaml of this release`,
    );
  }
}

function selects(
  { matchLabels = {}, matchExpressions = [] }: V1LabelSelector,
  labels: Record<string, string>,
): boolean {
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const matches = values?.length ? values.includes(labels[key]) : key in labels;
      return matches === (operator === "In" || operator === "Exists");
    });
}

/** A daemon that picks its own port, which `wanted` 0 means, never picks DNS's. */
function isOnePort({ ports = [] }: V1NetworkPolicyEgressRule, wanted: number): boolean {
  return ports.length > 0 &&
    ports.every(({ protocol = "TCP", port, endPort = port }) =>
      protocol === "TCP" && typeof port === "number" && endPort === port &&
      (wanted ? port === wanted : port !== DNS_PORT)
    );
}

/** Pods with given labels, or the single address of a daemon outside the cluster. */
function isOnePeer({ ipBlock, podSelector }: V1NetworkPolicyPeer, blocked: string[]): boolean {
  if (!ipBlock) return Object.keys(podSelector?.matchLabels ?? {}).length > 0;
  const [address, bits] = ipBlock.cidr.split("/");
  return bits === (address.includes(":") ? "128" : "32") &&
    !blocked.some((range) => inRange(address, range));
}
