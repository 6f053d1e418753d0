import type { Folder } from "./folder.ts";

/** A tool that a file asks for. */
export interface Wish {
  name: string;
  /** As the file has it: a version, or a range in npm's, Python's or RubyGems' notation. */
  version?: string;
  /** The version is the oldest that will do, and its own line is the one to use if it can be had. */
  orNewer?: boolean;
  /** Its name in the folder. */
  file: string;
}

/** How one folder's dependencies are installed. */
export interface Install {
  command: string;
  /** The program that the command needs. */
  program: string;
  file: string;
  /** It also builds from the sources, so its result holds for one commit only. */
  builds?: boolean;
  /** It fills `.venv`. Where PyPI cannot be reached, these conda-forge packages do. */
  python?: { packages: string[]; editable: boolean };
}

export interface Findings {
  /** Of two for the same tool, the first with a version counts. */
  tools: Wish[];
  install?: Install;
  test?: string;
}

/** Reads one folder's manifests. It answers nothing if the folder has none of its own. */
export type Language = (folder: Folder) => Findings | undefined;

/** Test libraries that drive a browser. */
export const DRIVES_BROWSER =
  /^(@playwright\/test|(pytest-)?playwright(-core)?|puppeteer(-core)?|karma-chrome-launcher|selenium(-webdriver)?|webdriverio|@wdio\/cli|@web\/test-runner)$/;
