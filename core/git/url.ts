import { RadialError } from "../errors.ts";

export const MAX_GIT_URL_LENGTH = 2000;

export interface GitUrl {
  kind: "https" | "http" | "ssh" | "git" | "local";
  /** The spelling that is safe to hand to git. For a local repository, its absolute path. */
  url: string;
  /** Lower case, with the port unless it is the scheme's own. Empty for a local repository. */
  host: string;
  /** Such as `owner/name`, in its original case, with no `.git` and no outer slashes. */
  path: string;
  /** Equal for the usual spellings of one repository. */
  identity: string;
}

const DEFAULT_PORTS = { https: "443", http: "80", ssh: "22", git: "9418" };
const HOST = String.raw`[a-z0-9_][a-z0-9_-]*(?:\.[a-z0-9_-]+)*\.?|\[[0-9a-f:.]+\]`;
const AUTHORITY = new RegExp(String.raw`^(?:([^@]*)@)?(${HOST})(?::(\d{1,5}))?$`, "i");
const SCP_STYLE = new RegExp(String.raw`^((?:[^@/]*@)?(?:${HOST})):(.*)$`, "i");
const EXAMPLES = "use https://host/owner/name, git@host:owner/name or an absolute path";

/** Checks a repository's address. A relative path is accepted only if `cwd` says where from. */
export function parseGitUrl(input: string, cwd?: string): GitUrl {
  const text = input.trim();
  if (text === "") throw new RadialError(`the git URL is empty; ${EXAMPLES}`);
  if (text.length > MAX_GIT_URL_LENGTH) {
    throw new RadialError(`the git URL is over ${MAX_GIT_URL_LENGTH} characters; ${EXAMPLES}`);
  }
  if (/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u.test(text)) refuse(text, "holds a control character");
  if (text.startsWith("-")) refuse(text, "would be read as an option");
  if (/^[^/[]*::/.test(text)) refuse(text, "names a remote helper");
  if (text.startsWith("/")) return local(text);

  const [, scheme, authority, path] = /^([a-z][a-z0-9+.-]*):\/\/([^/]*)(.*)$/i.exec(text) ?? [];
  if (scheme !== undefined) return withScheme(text, scheme.toLowerCase(), authority, path);
  const scp = SCP_STYLE.exec(text);
  if (scp) return { ...remote(text, "ssh", scp[1], scp[2]), url: text.replace(/\/+$/, "") };
  if (cwd !== undefined && /^\.\.?(\/|$)/.test(text)) return local(`${cwd}/${text}`);
  return refuse(text, "is neither a URL nor an absolute path");
}

/** Where the repository would be if its host also serves it over https. */
export function httpsUrlOf(repository: GitUrl): string | undefined {
  if (repository.kind === "local") return undefined;
  if (repository.kind === "https") return repository.url;
  return `https://${repository.host.replace(/:\d+$/, "")}/${repository.path}`;
}

function withScheme(text: string, scheme: string, authority: string, path: string): GitUrl {
  if (scheme === "file") {
    if (!/^(localhost)?$/i.test(authority)) refuse(text, "is a file URL on another machine");
    const decoded = decode(text, path);
    if (/\p{Cc}/u.test(decoded)) refuse(text, "holds a control character");
    return local(decoded);
  }
  const kind = scheme === "git+ssh" || scheme === "ssh+git" ? "ssh" : scheme;
  if (!Object.hasOwn(DEFAULT_PORTS, kind)) refuse(text, "names a remote helper");
  return remote(text, kind as keyof typeof DEFAULT_PORTS, authority, path);
}

function remote(
  text: string,
  kind: keyof typeof DEFAULT_PORTS,
  authority: string,
  rawPath: string,
): GitUrl {
  const [, user, name, port] = AUTHORITY.exec(authority) ?? [];
  if (name === undefined || Number(port) > 65535) refuse(text, "has no valid host");
  if (user !== undefined && (kind !== "ssh" || !/^\w[\w.+-]*$/.test(user))) {
    refuse(text, "holds credentials", "remove them, since everyone in the space can read it");
  }
  if (/[\s?#\\]/.test(rawPath)) refuse(text, "holds a space, a backslash, a query or a fragment");
  const decoded = decode(text, rawPath);
  if (/\p{Cc}/u.test(decoded)) refuse(text, "holds a control character");
  if (/^\/*-/.test(decoded)) refuse(text, "has a path that would be read as an option");
  if (/(^|\/)\.\.?(\/|$)/.test(decoded)) refuse(text, "has . or .. in its path");

  const segments = rawPath.split("/").filter(Boolean).join("/");
  const path = segments.replace(/\/?\.git$/i, "");
  if (path === "") refuse(text, "names no repository");
  const ownPort = port === undefined || String(Number(port)) === DEFAULT_PORTS[kind];
  const host = name.toLowerCase().replace(/\.$/, "") + (ownPort ? "" : `:${Number(port)}`);
  return {
    kind,
    url: `${kind}://${user === undefined ? "" : `${user}@`}${host}/${segments}`,
    host,
    path,
    identity: `${host}/${path.toLowerCase()}`,
  };
}

function local(absolute: string): GitUrl {
  const segments: string[] = [];
  for (const segment of absolute.split("/")) {
    if (segment === "..") segments.pop();
    else if (segment !== "" && segment !== ".") segments.push(segment);
  }
  while (segments.at(-1) === ".git") segments.pop();
  const path = segments.join("/");
  // Stored and read back, it would be trimmed to another directory's name.
  if (path !== path.trimEnd()) refuse(absolute, "ends with a space", "rename the directory");
  return { kind: "local", url: `/${path}`, host: "", path, identity: `/${path}` };
}

function decode(text: string, path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return refuse(text, "has a broken %-escape");
  }
}

function refuse(text: string, reason: string, remedy = EXAMPLES): never {
  // What precedes an @ may be a password.
  const shown = text.replace(/^([a-z+]+:\/\/)?.*@/is, "$1…@").replace(/\p{C}/gu, "?");
  throw new RadialError(`the git URL ${JSON.stringify(shown.slice(0, 200))} ${reason}; ${remedy}`);
}
