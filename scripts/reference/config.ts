// The JSON Schema of radial.json, and its reference page, both from the schema that checks it.
import { z } from "zod";
import { configSchema } from "../../daemon/config/schema.ts";
import { LIVE_KEYS } from "../../daemon/config/watch.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const LIVE = LIVE_KEYS.map((key) => `\`run.${key}\``).join(", ");

const INTRODUCTION = `<!-- deno-fmt-ignore-file -->
<!-- Generated from the schema by \`deno task generate\`. -->

# radial.json

The daemon's configuration. \`radiald init\` and \`radiald allow\` write it, keeping your comments.
It is read from \`--config\`, else \`RADIAL_CONFIG\`, else \`radial.json\` in the data directory.
Comments and trailing commas are allowed; an unknown key is refused with its path. The file holds no
secret. A running daemon follows changes to ${LIVE}
and additions to \`run.privateSpaces\`. Any other change applies at its next start.

\`\`\`jsonc
{
  "version": 1,
  "profiles": {
    "builder": { "harness": "claude", "artifactTypes": ["plan", "implementation", "answer"] },
    // A second profile that signs as the same account.
    "critic": { "harness": "codex", "identity": "builder", "artifactTypes": ["review"] }
  },
  "run": {
    "spaces": ["at://did:plc:example/com.disnetdev.radial.space/3lbq5zs3wvc2a"],
    "concurrency": 4,
    "limits": { "day": { "usd": 50 } }
  }
}
\`\`\`

For completion in an editor, point \`$schema\` at [radial.schema.json](radial.schema.json).
[Operating a daemon](operators.md) says what to change when. Keys that end in \`Ms\` are in milliseconds.`;

export function configReference(): Map<string, string> {
  const schema = { title: "radial.json", ...z.toJSONSchema(configSchema, { io: "input" }) };
  return new Map([
    ["docs/radial.schema.json", `${JSON.stringify(schema, null, 2)}\n`],
    ["docs/radial-json.md", `${[INTRODUCTION, ...sections(schema, "")].join("\n\n")}\n`],
  ]);
}

/** The object that a key holds, directly or in each element, and how a path to it is written. */
function nested(schema: Schema): { suffix: string; object: Schema } | undefined {
  const forms = { "": schema, "[]": schema.items, ".<name>": schema.additionalProperties };
  const found = Object.entries(forms).find(([, inner]) =>
    (inner as Schema | undefined)?.properties
  );
  return found && { suffix: found[0], object: found[1] as Schema };
}

function sections(schema: Schema, path: string): string[] {
  const keys = Object.entries(schema.properties ?? {}) as [string, Schema][];
  const rows = keys.map(([key, value]) => {
    const meaning = (value.description ?? "").replaceAll("|", "\\|");
    const fallback = schema.required?.includes(key) ? "required" : defaultOf(value);
    return `| \`${key}\` | ${typeOf(value)} | ${fallback} | ${meaning} |`;
  });
  return [
    `## ${path ? `\`${path}\`` : "Top level"}`,
    ["| key | type | default | meaning |", "| --- | --- | --- | --- |", ...rows].join("\n"),
    ...keys.flatMap(([key, value]) => {
      const inner = nested(value);
      return inner ? sections(inner.object, `${path}${path && "."}${key}${inner.suffix}`) : [];
    }),
  ];
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((choice) => `\`${choice}\``).join(", ");
  const alternatives = schema.anyOf?.map((choice) => typeOf(choice));
  return alternatives ? [...new Set(alternatives)].join(", ") : String(schema.type ?? "string");
}

function defaultOf({ default: value }: Schema): string {
  const text = JSON.stringify(value);
  if (value === undefined || text === "{}" || text === "[]") return "";
  return Array.isArray(value) ? value.map((item) => `\`${item}\``).join(", ") : `\`${text}\``;
}
