import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { RadialError } from "../../../core/errors.ts";

/**
 * The files under `dir`, as a tar stream. Not from `tar-fs`, which ends its archive without an error
 * at the first name that is not UTF-8. Git allows such names, and the rest would seem deleted.
 */
export async function* archive(dir: string, env = process.env): AsyncGenerator<Uint8Array> {
  const tar = spawn("tar", ["-cf", "-", "-C", dir, "."], {
    stdio: ["ignore", "pipe", "ignore"],
    // Otherwise macOS packs each file's attributes as a `._` file, which would land in the checkout.
    env: { ...env, COPYFILE_DISABLE: "1" },
  });
  const packed = once(tar, "close").then(([code]) => code === 0, () => false);
  yield* tar.stdout;
  if (!await packed) throw new RadialError(`tar could not pack ${dir}; check that it is installed`);
}
