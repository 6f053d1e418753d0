import type {
  V1IPBlock,
  V1LabelSelector,
  V1NetworkPolicy,
  V1NetworkPolicyEgressRule,
} from "@kubernetes/client-node";
import ipaddr from "ipaddr.js";
import { RadialError } from "../../../core/errors.ts";

const DNS_PORT = 53;

/**
 * Throws unless the policy `name` limits the egress of pods with `labels`, and no policy lets them
 * into a blocked range. Policies add up, so one that allows everything undoes the rest.
 */
export function checkPolicies(
  policies: V1NetworkPolicy[],
  name: string,
  labels: Record<string, string>,
  blockedRanges: string[],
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
    const open = blockedRanges.find((range) => spec?.egress?.some((rule) => allows(rule, range)));
    if (!open) continue;
    throw new RadialError(
      `the NetworkPolicy ${metadata?.name} lets sandboxes reach ${open}; add that range to its \`except\``,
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

function allows({ to, ports }: V1NetworkPolicyEgressRule, range: string): boolean {
  if (
    ports?.length &&
    ports.every(({ port, endPort = port }) => port === DNS_PORT && endPort === port)
  ) {
    return false;
  }
  return !to?.length || to.some(({ ipBlock }) => ipBlock && admits(ipBlock, range));
}

function admits({ cidr, except = [] }: V1IPBlock, range: string): boolean {
  const shared = covers(cidr, range) ? range : covers(range, cidr) ? cidr : undefined;
  return shared !== undefined && !except.some((hole) => covers(hole, shared));
}

function covers(outer: string, inner: string): boolean {
  const [[network, bits], [address, innerBits]] = [outer, inner].map((range) =>
    ipaddr.parseCIDR(range.includes("/") ? range : `${range}/${range.includes(":") ? 128 : 32}`)
  );
  return network.kind() === address.kind() && bits <= innerBits && address.match(network, bits);
}
