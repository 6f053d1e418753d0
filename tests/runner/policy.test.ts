import assert from "node:assert/strict";
import { checkPolicies } from "../../daemon/runner/kubernetes/policy.ts";

const labels = { app: "sandbox" };
const ranges = ["169.254.0.0/16", "fd00:ec2::254"];
const policy = (name: string, spec: object) => ({
  metadata: { name },
  spec: { podSelector: {}, policyTypes: ["Egress"], ...spec },
});
const to = (cidr: string, ...except: string[]) => ({ to: [{ ipBlock: { cidr, except } }] });

Deno.test("a rule is accepted only if it stays out of every blocked range", () => {
  const check = (rule: object) => () =>
    checkPolicies([policy("p", { egress: [rule] })], "p", labels, ranges);
  const safe = [
    to("0.0.0.0/0", "169.254.0.0/16"),
    to("0.0.0.0/0", "169.0.0.0/8"),
    to("::/0", "fd00::/8"),
    to("10.0.0.0/8"),
    { to: [{ podSelector: {} }] },
    { ports: [{ port: 53 }] },
  ];
  for (const rule of safe) check(rule)();
  const leaky = [
    {},
    to("0.0.0.0/0"),
    to("0.0.0.0/0", "169.254.1.0/24"),
    to("169.254.1.1/32"),
    to("::/0"),
    { ports: [{ port: 53 }, { port: 80 }] },
    { ports: [{ port: 53, endPort: 80 }] },
    { ports: [{ protocol: "TCP" }] },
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
