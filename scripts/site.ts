import { join, relative, resolve } from "node:path";
import { Command, Option } from "@commander-js/extra-typings";
import { stop } from "esbuild";
import { messageOf } from "../core/errors.ts";
import { buildSite, PUBLIC_RESOLVER } from "./build/site.ts";

const options = new Command("deno task site")
  .description("Write the hosted web app as static files.")
  .requiredOption("--url <url>", "where it will be served, such as https://acme.example/radial/")
  .option("--out <directory>", "where the files go (default: dist/site)")
  .option("--shared-origin", "trust every other page on a github.io host with the sign-ins")
  .option("--jetstream <url>", "take wake-ups and guests' comments from this Jetstream")
  .option("--backlinks <url>", "find guests' comments and a person's spaces in this backlink index")
  .addOption(new Option("--plc <url>", "use another PLC directory").env("RADIAL_PLC_URL"))
  .addOption(
    new Option(
      "--handle-resolver <url>",
      `who is asked about handles (default: ${PUBLIC_RESOLVER})`,
    )
      .env("RADIAL_HANDLE_RESOLVER"),
  )
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse()
  .opts();

try {
  const out = resolve(options.out ?? join(import.meta.dirname!, "../dist/site"));
  await buildSite({ ...options, out }).finally(stop);
  console.log(relative(".", out));
} catch (error) {
  console.error(`site: ${messageOf(error)}`);
  Deno.exit(1);
}
