// Cuts GitLab's OpenAPI description down to the routes and the names that its stand-in meets.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { load } from "js-yaml";
import { ROOT } from "../rig/cache.ts";
import { output } from "../rig/child.ts";
import { issueRoutes } from "../rig/gitlab/issues.ts";
import type { Json } from "../rig/gitlab/model.ts";
import { ROUTES, TOKEN_ROUTE } from "../rig/gitlab/routes.ts";

const EXTRACT = join(ROOT, "rig/gitlab/description.json");
const SOURCES = ["rig/gitlab", "daemon/forge/hosted", "core/forge", "core/issues", "cli/merge"];

const command = new Command("deno run -A scripts/gitlab-description.ts")
  .description(`Rewrite ${EXTRACT}, which the tests check GitLab's stand-in against.`)
  .argument("<file>", "GitLab's OpenAPI 3 description, as YAML or JSON")
  .argument("<origin>", "where that came from, for the credit")
  .parse();
const [file, origin] = command.processedArgs;
const whole: Json = load(readFileSync(file, "utf8"));

const words = new Set(
  SOURCES.flatMap((folder) =>
    readdirSync(join(ROOT, folder)).filter((name) => name.endsWith(".ts"))
      .flatMap((name) => readFileSync(join(ROOT, folder, name), "utf8").match(/\w+/g) ?? [])
  ),
);
const schemas: Record<string, Json> = {};

function cut({ $ref, type, enum: values, required, items, properties }: Json): Json {
  if ($ref) {
    const name = $ref.split("/").at(-1);
    schemas[name] ??= cut(whole.components.schemas[name]);
    return { $ref };
  }
  const kept = Object.entries(properties ?? {})
    .filter(([name]) => words.has(name) || required?.includes(name));
  return {
    ...{ type, enum: values, required, items: type === "array" ? cut(items ?? {}) : undefined },
    properties: properties && Object.fromEntries(kept.map(([name, each]) => [name, cut(each)])),
  };
}

function contentOf({ content }: Json): Json {
  const schema = content?.["application/json"]?.schema;
  return { content: schema && { "application/json": { schema: cut(schema) } } };
}

const paths: Record<string, Json> = {};
for (const route of [TOKEN_ROUTE, ...Object.keys({ ...ROUTES, ...issueRoutes([]) })]) {
  const [method, path] = route.toLowerCase().split(" ");
  const { parameters = [], requestBody, responses } = whole.paths?.[`/api/v4${path}`]?.[method] ??
    command.error(`${file} does not describe ${route}`);
  (paths[path] ??= {})[method] = {
    parameters: parameters.filter((each: Json) => each.in === "query" && words.has(each.name))
      .map(({ name, schema }: Json) => ({ in: "query", name, schema: cut(schema) })),
    requestBody: requestBody && contentOf(requestBody),
    responses: Object.fromEntries(
      Object.entries(responses).map(([status, reply]) => [status, contentOf(reply)]),
    ),
  };
}
const { title, license: { name, url } } = whole.info;
const credit = `An extract of "${title}" by GitLab, from ${origin}. It is under ${name} (${url}).`;
writeFileSync(EXTRACT, JSON.stringify({ credit, paths, components: { schemas } }));
await output([Deno.execPath(), "fmt", EXTRACT]);
