import type { Command } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printResult } from "../../core/command/output.ts";

export function define(command: Command): void {
  command.command("build")
    .description("Build the image that turns and checks run in, and print its name")
    .option("--tag <name>", "name it this, for run.image, in place of the default")
    .option("--base <image>", "the Debian image with Node to start from, or `local` to make one")
    .examples("radiald image build", "radiald image build --base local")
    .action(async ({ tag, base }) => {
      const { findEngine } = await import("../runner/docker/engine.ts");
      const { buildImage } = await import("../image/build.ts");
      const signal = interruptSignal();
      const { docker } = await findEngine({ signal });
      const image = await buildImage(docker, { tag, base, signal }, notice);
      printResult({ image }, () => image);
    });
}
