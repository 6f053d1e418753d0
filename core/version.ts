import process from "node:process";

/** The build defines this; a run from source leaves it undeclared. */
declare const RADIAL_COMMIT: string | undefined;

export const VERSION = "0.1.0";

/** The commit that the program was built from, or `source` when it runs unbuilt. */
export const COMMIT: string = typeof RADIAL_COMMIT === "string" ? RADIAL_COMMIT : "source";

/** Whether the program is one executable, as opposed to scripts that Deno runs. */
export const PACKED: boolean = !/(^|[\\/])deno(\.exe)?$/i.test(process.execPath);

/** What executes the program, such as `deno 2.9.6`. */
export const RUNTIME: string = process.versions.bun
  ? `bun ${process.versions.bun}`
  : `deno ${process.versions.deno}`;

/** What `--version` prints after the program's name. */
export function versionLine(): string {
  return `${VERSION} (${COMMIT}, ${RUNTIME})`;
}
