// Runs one benchmark in a process of its own, so that none inherits another's heap or servers.
import { writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import type { Benchmark } from "./figure.ts";

const [file, result, quick] = Deno.args;
const benchmark: Benchmark = (await import(pathToFileURL(file).href)).default;
await writeFile(result, JSON.stringify(await benchmark({ quick: quick === "--quick" })));
Deno.exit();
