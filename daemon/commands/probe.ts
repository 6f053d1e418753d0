import { type Command, Option } from "@commander-js/extra-typings";
import { positiveInteger } from "../../core/command/options.ts";
import { markFailed, notice, progress } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { parseRelays, type Relays } from "../../core/private/relays.ts";
import type { ProbeResult } from "../private/probe.ts";

export function define(command: Command): void {
  command
    .option("--iterations <count>", "how many fresh processes to try", positiveInteger, 10)
    .option(
      "--relays <mode>",
      "default, disabled, or relay URLs",
      parseRelays,
      "disabled" as Relays,
    )
    .option("--key-file <file>", "a copy of an endpoint.key, in place of a new identity")
    .option("--timeout-ms <ms>", "how long to wait for a relay", positiveInteger, 10_000)
    .option("--start-timeout-ms <ms>", "when to kill a start that hangs", positiveInteger, 120_000)
    .addOption(new Option("--once", "start once, in this process").hideHelp())
    .examples("radiald probe --iterations 100 --relays disabled")
    .action(async (options) => {
      const { probe, probeSeed, startOnce } = await import("../private/probe.ts");
      if (options.once) return await startOnce(options);
      probeSeed(options.keyFile);
      const results: (ProbeResult & { iteration: number })[] = [];
      for (let iteration = 1; iteration <= options.iterations; iteration++) {
        progress(`Start ${iteration} of ${options.iterations}`);
        results.push({ iteration, ...await probe(options) });
      }
      await printTable(results, [
        { header: "start", value: ({ iteration }) => iteration },
        { header: "outcome", value: ({ outcome }) => outcome },
        { header: "phase", value: ({ phase }) => phase },
        { header: "ms", value: ({ ms }) => ms },
        { header: "detail", value: ({ detail }) => detail, shrink: true },
      ]);
      const good = results.filter(({ outcome }) => outcome === "ok").length;
      notice(`${good} of ${results.length} starts succeeded.`);
      if (good < results.length) markFailed(`${results.length - good} of the starts failed`);
    });
}
