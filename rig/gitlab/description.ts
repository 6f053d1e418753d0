// Holds the stand-in and its callers to an extract of GitLab's OpenAPI description, which
// scripts/gitlab-description.ts makes.
import { RestSchema } from "../github/schemas.ts";
import extract from "./description.json" with { type: "json" };
import type { Json } from "./model.ts";

const document: Json = structuredClone(extract);
// The description says string here, but GitLab's manual shows a number.
document.components.schemas.APIEntitiesMember.properties.access_level.type = "integer";
const schema = new RestSchema(document);

export interface Exchange {
  route: string;
  query: URLSearchParams;
  sent: Json;
  status: number;
  body?: unknown;
}

/** Throws unless the description has the parameters, the fields, their types and the status. */
export function checkExchange({ route, query, sent, status, body }: Exchange): void {
  const [method, path] = route.toLowerCase().split(" ");
  if (!document.paths[path]?.[method]?.responses[status]) {
    throw new Error(`${route} is not described as answering ${status}`);
  }
  // Rails spells a list `name[]`.
  const named = [...query].map(([name, value]) => [name.replace(/\[\]$/, ""), value]);
  schema.request(route, new URLSearchParams(named), sent ?? undefined);
  for (const name of Object.keys(sent ?? {})) {
    const { $ref } = document.paths[path][method].requestBody.content["application/json"].schema;
    const { properties } = document.components.schemas[$ref.split("/").at(-1)];
    if (!(name in properties)) throw new Error(`${route} does not take ${name}`);
  }
  if (status >= 300 || typeof body !== "object") return;
  // The description does not say which fields may be null.
  schema.reply(route, status, JSON.parse(JSON.stringify(body, (_, value) => value ?? undefined)));
}
