import { isIP } from "node:net";
import { UsageError } from "../../core/errors.ts";
import { projectNamed, spaceNamed } from "../../core/names.ts";
import { inRange, isLoopbackHost } from "../../core/network/proxy.ts";
import { ConfigFile, configPath } from "../config/file.ts";
import { parseDestination, parseEntry } from "../egress/hosts.ts";
import { type AllowedHost, HOST_FORMS, type RegistryEntry } from "../egress/settings.ts";
import { commandWorkspace } from "./workspace.ts";

interface Where {
  space?: string;
  project?: string;
  config?: string;
}

/** Adds to `run.allowedHosts` whatever it lacks. */
export async function allowHosts(typed: string[], where: Where): Promise<AllowedHost[]> {
  const file = await ConfigFile.open(configPath(where.config));
  const hosts = typed.flatMap((text) => text.split(",")).map((text) => entryOf(text, file));
  if (where.space !== undefined && where.project === undefined) {
    throw new UsageError("a host is allowed for one project or for all; add --project");
  }
  const project = where.project === undefined ? undefined : await projectUri(file, where);
  for (const host of hosts) {
    const { allowedHosts } = file.config.run;
    if (allowedHosts.some((it) => it.host === host && it.project === project)) continue;
    file.set(["run", "allowedHosts", allowedHosts.length], { host, project });
  }
  await file.save();
  return hosts.map((host) => ({ host, project }));
}

/** Adds a registry to `run.registries`, or replaces the project's entry for that URL. */
export async function allowRegistry(
  wanted: Partial<Omit<RegistryEntry, "project" | "kind">> & { kind?: string },
  where: Where,
): Promise<RegistryEntry> {
  // The value is not quoted back, since it may be the token itself.
  if (!/^[A-Z_][A-Z\d_]*$/.test(wanted.tokenEnv?.trim() ?? "")) {
    throw new UsageError(
      "--registry needs --token-env with the name of the token's variable, such as NPM_TOKEN",
    );
  }
  const file = await ConfigFile.open(configPath(where.config));
  const project = await projectUri(file, where);
  const { registries } = file.config.run;
  const known = registries.findIndex((it) =>
    it.url === wanted.url?.trim() && it.scope === wanted.scope && it.project === project
  );
  const place = known < 0 ? registries.length : known;
  file.set(["run", "registries", place], { ...wanted, project });
  await file.save();
  return file.config.run.registries[place];
}

function entryOf(text: string, { config }: ConfigFile): string {
  const entry = parseEntry(text);
  if (!entry) throw new UsageError(`${JSON.stringify(text.slice(0, 200))} is not ${HOST_FORMS}`);
  const { host = "" } = parseDestination(entry) ?? parseDestination(`${entry}:443`) ?? {};
  if (isLoopbackHost(host)) {
    throw new UsageError(
      `no sandbox may reach ${entry} on this machine's loopback; ` +
        "serve it on another address, or name it with --registry if it is one",
    );
  }
  if (isIP(host) && config.run.blockedRanges.some((range) => inRange(host, range))) {
    throw new UsageError(`${entry} is in run.blockedRanges, which no allowance lifts`);
  }
  return entry;
}

async function projectUri({ config: { run }, path }: ConfigFile, where: Where): Promise<string> {
  const workspace = commandWorkspace();
  const configured = [...run.spaces, ...run.privateSpaces];
  if (where.space === undefined && configured.length !== 1) {
    throw new UsageError(`${path} has ${configured.length} spaces; name one with --space`);
  }
  const bus = await workspace.bus(await spaceNamed(workspace, where.space ?? configured[0]));
  if (!workspace.isPrivate(bus.replica.space)) await bus.sync();
  return projectNamed(bus.replica.index, where.project).uri;
}
