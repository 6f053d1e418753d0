import { createReadStream } from "node:fs";
import { codeOf, RadialError } from "../errors.ts";
import { readAttachment } from "../picture.ts";
import { checkCount, fileName, type Upload } from "../records/attachment.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a directory",
  EACCES: "permission is denied",
};

/** The files that `--attach` names. One past the limit is refused without being read to its end. */
export async function readUploads(paths: string[]): Promise<Upload[]> {
  checkCount(paths.length);
  return await Promise.all([...new Set(paths)].map(async (path) => {
    const bytes = await readAttachment(path, createReadStream(path)).catch((error) => {
      const code = codeOf(error);
      if (code === undefined) throw error;
      throw new RadialError(`cannot attach ${path}: ${CAUSES[code] ?? code}; check the path`);
    });
    return { name: fileName(path), bytes };
  }));
}
