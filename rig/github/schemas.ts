import { readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Ajv } from "ajv";
import { buildSchema, type GraphQLSchema } from "graphql";
import { cached } from "../cache.ts";
import { note, output } from "../child.ts";
import { outsideRig } from "../namespace.ts";

/** GitHub's own descriptions of its APIs. One file of each is kept, outside the lockfile. */
const PUBLISHED = {
  graphql: ["@octokit/graphql-schema@16.0.0", "package/schema.graphql"],
  rest: ["@octokit/openapi@24.0.0", "package/generated/api.github.com.json"],
};

// deno-lint-ignore no-explicit-any
export type Json = any;

async function published(name: keyof typeof PUBLISHED): Promise<string> {
  const [spec, file] = PUBLISHED[name];
  const directory = await cached(`github/${spec.replace(/\W+/g, "-")}`, async (cwd) => {
    note(`fetching ${spec}`);
    const archive = await output(outsideRig(["npm", "pack", "--silent", spec]), { cwd });
    await output(["tar", "xzf", archive, file], { cwd });
    await rm(join(cwd, archive));
  });
  return readFileSync(join(directory, file), "utf8");
}

let graph: Promise<GraphQLSchema> | undefined;
let rest: Promise<RestSchema> | undefined;

export function graphSchema(): Promise<GraphQLSchema> {
  return graph ??= published("graphql").then((text) => buildSchema(text, { assumeValid: true }));
}

export function restSchema(): Promise<RestSchema> {
  return rest ??= published("rest").then((text) => new RestSchema(JSON.parse(text)));
}

export class RestSchema {
  readonly #ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  readonly #schemas = new Map<string, Json>();

  constructor(readonly document: Json) {}

  /** `value`, with blanks for the required fields that it lacks. Throws unless that is valid. */
  reply(route: string, status: number, value: unknown): unknown {
    const schema = this.#schema(`${route} ${status}`, (call) => call.responses[status]);
    return this.#checked(route, schema, complete(schema, value, route));
  }

  /** Throws unless the route takes this body and these query parameters. */
  request(route: string, query: URLSearchParams, body: unknown): void {
    const parameters = this.#inline(this.#operation(route).parameters ?? []);
    for (const [name, value] of query) {
      const { schema } = parameters.find((p: Json) => p.in === "query" && p.name === name) ?? {};
      if (!schema || schema.enum?.includes(value) === false) {
        throw new Error(`${route} does not take ${name}=${value}`);
      }
    }
    if (body !== undefined) this.#checked(route, this.#schema(route, (c) => c.requestBody), body);
  }

  #operation(route: string): Json {
    const [method, path] = route.split(" ");
    return this.document.paths[path][method.toLowerCase()];
  }

  #schema(key: string, pick: (operation: Json) => Json): Json {
    if (!this.#schemas.has(key)) {
      const { content } = this.#inline(pick(this.#operation(key)));
      this.#schemas.set(key, content["application/json"].schema);
    }
    return this.#schemas.get(key);
  }

  #checked(route: string, schema: Json, value: unknown): unknown {
    if (this.#ajv.validate(schema, value)) return value;
    throw new Error(`${route}: ${this.#ajv.errorsText()}`);
  }

  /** Resolves references, and spells OpenAPI's `nullable` as JSON Schema does. */
  #inline(node: Json): Json {
    if (Array.isArray(node)) return node.map((item) => this.#inline(item));
    if (typeof node !== "object" || node === null) return node;
    if (node.$ref) {
      const keys: string[] = node.$ref.split("/").slice(1);
      return this.#inline(keys.reduce((parent, key) => parent[key], this.document));
    }
    const { nullable, example: _, examples: __, ...others } = node;
    const entries = Object.entries(others).map(([key, value]) => [key, this.#inline(value)]);
    const schema = Object.fromEntries(entries);
    return nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
  }
}

function complete(schema: Json, value: Json, where: string): unknown {
  const choices = schema.anyOf ?? schema.oneOf;
  if (value === null) return null;
  if (choices) return complete(value === undefined ? choices[0] : choices.at(-1), value, where);
  if (schema.type === "array") {
    return (value ?? []).map((item: unknown) => complete(schema.items, item, where));
  }
  if (schema.properties === undefined) {
    const blanks: Json = { string: "", integer: 0, number: 0, boolean: false, null: null };
    return value ?? schema.enum?.[0] ?? (schema.type in blanks ? blanks[schema.type] : {});
  }
  const names = new Set<string>([...schema.required ?? [], ...Object.keys(value ?? {})]);
  return Object.fromEntries([...names].map((name) => {
    if (!schema.properties[name]) throw new Error(`${where} has no field ${name}`);
    return [name, complete(schema.properties[name], value?.[name], `${where}.${name}`)];
  }));
}
