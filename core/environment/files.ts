import { posix } from "node:path";
import { type FileEntry, listFiles, readBlobs } from "../git/files.ts";
import type { GitOptions } from "../git/run.ts";

const MAX_DEPTH = 4;
const MAX_MANIFEST_BYTES = 64 * 2 ** 20;

/** Folders whose manifests describe something other than the project, or need a phone's SDK. */
const FOREIGN =
  /^(\..*|_.*|node_modules|vendor|third[_-]?party|external|deps|(code)?samples?|examples?|demos?|docs?|(.*[_-])?templates?|tests?|specs?|test[_-]?data|fixtures?|bench(es|marks?)?|playgrounds?|fuzz|android|ios|.*\{\{.*)$/i;

/** The files whose text is read. Of the rest, only the name counts. */
const READ =
  /^(package\.json|pnpm-lock\.yaml|deno\.jsonc?|pyproject\.toml|Pipfile|[\w.-]*requirements[^/]*\.txt|runtime\.txt|go\.(mod|work)|Cargo\.toml|rust-toolchain(\.toml)?|pom\.xml|build\.gradle(\.kts)?|gradle-wrapper\.properties|\.sdkmanrc|Gemfile|composer\.json|(GNUm|[Mm])akefile|\.nvmrc|\.tool-versions|\.?mise\.toml|\.(python|node|go|ruby|java|php|bun|deno)-version)$/;
const READ_AT_ROOT =
  /^(\.config\/mise(\/config)?\.toml|\.?mise\/config\.toml|\.devcontainer\.json|\.devcontainer\/([^/]+\/)?devcontainer\.json)$/;

/** What one commit holds, as far as its environment depends on it. */
export interface RepositoryFiles {
  /** Every file, by its path. */
  entries: ReadonlyMap<string, FileEntry>;
  /** The manifests, with no BOM and with LF line ends. */
  texts: ReadonlyMap<string, string>;
}

export function isProjectFolder(folder: string): boolean {
  const names = folder === "." ? [] : folder.split("/");
  return names.length <= MAX_DEPTH && !names.some((name) => FOREIGN.test(name));
}

export async function readFiles(
  commit: string,
  git: GitOptions,
  listed?: RepositoryFiles["entries"],
): Promise<RepositoryFiles> {
  const entries = listed ?? await listFiles(commit, git);
  const wanted = [...entries.keys()].filter((path) =>
    READ_AT_ROOT.test(path) ||
    READ.test(path.slice(path.lastIndexOf("/") + 1)) && isProjectFolder(posix.dirname(path))
  );
  const blobs = await readBlobs(commit, wanted, git, MAX_MANIFEST_BYTES);
  return { entries, texts: new Map([...blobs].map(([path, bytes]) => [path, decode(bytes)])) };
}

/** PowerShell's `>` writes UTF-16, so many a requirements.txt and .nvmrc is in it. */
function decode(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
}
