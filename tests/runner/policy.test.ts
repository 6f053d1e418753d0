import assert from "node:assert/strict";
import { checkPolicies } from "../../daemon/runner/kubernetes/policy.ts";

const labels = { app: "sandbox" };
const ranges = { port: 7411, blockedRanges: ["169.254.0.0/16", "fd00:ec2::254"] };
const policy = (name: string, spec: object) => ({
  metadata: { name },
  spec: { podSelector: {}, policyTypes: ["Egress"], ...spec },
});
const ports = [{ protocol: "TCP", port: 7411 }];
const to = (cidr: string, ...except: string[]) => ({ to: [{ ipBlock: { cidr, except } }], ports });
const daemon = [{ podSelector: { matchLabels: { app: "radiald" } } }];

Deno.test("a rule is accepted only if it leads to the daemon's port alone", () => {
  const check = (rule: object) => () =>
    checkPolicies([policy("p", { egress: [rule] })], "p", labels, ranges);
  for (const rule of [{ to: daemon, ports }, to("10.0.0.7/32"), to("fd00::7/128")]) check(rule)();
  const leaky = [
    {},
    { ports },
    { to: daemon },
    { to: [{ podSelector: {} }], ports },
    { to: [...daemon, { namespaceSelector: {} }], ports },
    to("0.0.0.0/0", "169.254.0.0/16"),
    to("10.0.0.0/8"),
    to("fd00::/32"),
    to("169.254.1.1/32"),
    { ports: [{ protocol: "UDP", port: 53 }] },
    { to: daemon, ports: [...ports, { port: 53 }] },
    { to: daemon, ports: [{ port: 7411, endPort: 8000 }] },
    { to: daemon, ports: [{ protocol: "TCP" }] },
  ];
  for (const rule of leaky) {
    assert.throws(check(rule), /lets sandboxes reach/, JSON.stringify(rule));
  }
});

Deno.test("a policy counts only if it selects sandboxes and limits egress", () => {
  const check = (spec: object) => () => checkPolicies([policy("p", spec)], "p", labels, ranges);
  const where = (key: string, operator: string, values?: string[]) => ({
    podSelector: { matchExpressions: [{ key, operator, values }] },
  });
  for (
    const spec of [
      where("app", "In", ["sandbox"]),
      where("x", "NotIn", ["y"]),
      where("app", "Exists"),
    ]
  ) {
    check(spec)();
  }
  const others = [
    { policyTypes: ["Ingress"] },
    { podSelector: { matchLabels: { app: "other" } } },
    where("app", "DoesNotExist"),
    where("app", "NotIn", ["sandbox"]),
  ];
  for (const spec of others) assert.throws(check(spec), /no NetworkPolicy p/);
});
