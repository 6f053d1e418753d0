// Health and Prometheus metrics. They hold counts only, since the port has no authentication.
import type { AddressInfo } from "node:net";
import process from "node:process";
import { Hono } from "hono";
import type { DaemonStatus } from "../../core/control/types.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import type { Log } from "../log.ts";
import { listen, type Listening } from "./listen.ts";

const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

function healthy({ state, faults, spaces }: DaemonStatus): boolean {
  return state === "running" && faults.length === 0 && spaces.every(({ ready }) => ready);
}

function metricsOf(dispatcher: Dispatcher): string {
  const status = dispatcher.status();
  const { today, spaces, profiles } = status;
  const gauges: [string, string, number][] = [
    ["ready", "Whether requests are being taken in every space.", Number(healthy(status))],
    ["slots", "Turns and check runs that may run at one time.", status.concurrency],
    ["turns_running", "Turns under way.", status.turns.length],
    ["checks_running", "Check runs under way.", status.checks.length],
    ["requests_waiting", "Open requests that are not being worked on here.", status.waiting.length],
    ["outbox_records", "Records waiting to be written.", status.outbox],
    ["profiles_paused", "Profiles that are paused.", profiles.filter((p) => p.paused).length],
    [
      "members_unreachable",
      "Members whose last read failed.",
      spaces.flatMap(({ unreachable }) => unreachable).length,
    ],
    ["turns_today", "Turns started since 00:00 UTC.", today.turns],
    ["tokens_today", "Tokens used since 00:00 UTC.", today.tokens],
    ["cost_today_usd", "US dollars spent since 00:00 UTC.", today.costMicroUsd / 1e6],
    ["resident_memory_bytes", "The daemon's resident memory.", process.memoryUsage().rss],
  ];
  return [
    ...gauges.flatMap(([name, help, value]) => [
      `# HELP radiald_${name} ${help}`,
      `# TYPE radiald_${name} gauge`,
      `radiald_${name} ${value}`,
    ]),
    "# HELP radiald_turns_total Turns that have ended since the daemon started.",
    "# TYPE radiald_turns_total counter",
    ...[...dispatcher.endings].map(([how, n]) => `radiald_turns_total{ending="${how}"} ${n}`),
    "",
  ].join("\n");
}

export async function serveMetrics(
  dispatcher: Dispatcher,
  { address: host, port }: { address: string; port: number },
  log: Log,
): Promise<Listening> {
  const app = new Hono()
    .get("/metrics", (c) => c.body(metricsOf(dispatcher), 200, { "content-type": PROMETHEUS_TEXT }))
    .get("/healthz", (c) => c.text("ok\n"))
    .get(
      "/readyz",
      (c) => healthy(dispatcher.status()) ? c.text("ok\n") : c.text("not ready\n", 503),
    )
    .notFound((c) => c.text("See /healthz, /readyz and /metrics.\n", 404));
  const listening = await listen({ host, port }, app, "change run.metrics");
  const bound = (listening.server.address() as AddressInfo).port;
  const origin = `http://${host.includes(":") ? `[${host}]` : host}:${bound}`;
  log.info(`Serving ${origin}/metrics`);
  return listening;
}
