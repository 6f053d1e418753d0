// Signs as the operator's own git would, with the program and the key that its settings name.
import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, RadialError } from "../../core/errors.ts";
import { type Environment, reasonIn, tryGit } from "../../core/git/run.ts";
import type { GitUrl } from "../../core/git/url.ts";
import { scratchDirectory } from "../remove-tree.ts";
import { operatorRemote } from "./remote.ts";

/** Long enough for a key that asks for a touch. */
const SIGN_TIMEOUT_MS = 60_000;
const PROGRAMS: Record<string, string> = { openpgp: "gpg", x509: "gpgsm", ssh: "ssh-keygen" };

export interface Signer {
  /** A forge verifies a signature only if the committer's address is that of the key's owner. */
  email: string;
  sign(payload: Uint8Array, signal: AbortSignal): Promise<string>;
}

/** `key` is an ssh key's path, or true for git's own. Throws unless it can sign now. */
export async function openSigner(
  repository: GitUrl,
  { key, env: given }: { key: true | string; env: Environment },
  signal: AbortSignal,
): Promise<Signer> {
  const { env } = operatorRemote(repository, given);
  const cwd = repository.kind === "local" ? repository.url : "/";
  const setting = async (name: string): Promise<string> =>
    (await tryGit(["config", "--type=path", "--get", name], { cwd, env, signal })).stdout.trim();
  const email = await setting("user.email");
  if (!email) {
    throw new RadialError(
      "signed commits need the address of the key's owner; run `git config --global user.email ADDRESS`",
    );
  }
  const format = key === true ? await setting("gpg.format") || "openpgp" : "ssh";
  const name = key === true ? await setting("user.signingKey") || email : key;
  const program = await setting(`gpg.${format}.program`) ||
    format === "openpgp" && await setting("gpg.program") || PROGRAMS[format];

  async function run(args: string[], signal: AbortSignal, input?: Uint8Array): Promise<string> {
    const running = promisify(execFile)(program, args, { env, signal, timeout: SIGN_TIMEOUT_MS });
    running.child.stdin!.on("error", () => {}).end(input);
    return (await running.catch((error) => {
      signal.throwIfAborted();
      throw new RadialError(
        `${program} could not sign with ${name} (${reasonIn(error.stderr || messageOf(error))}); ` +
          "unlock the key, or name another with `radiald allow --signing-key`",
      );
    })).stdout;
  }

  async function sign(payload: Uint8Array, signal: AbortSignal): Promise<string> {
    if (format !== "ssh") return await run(["-bsau", name], signal, payload);
    await using scratch = await scratchDirectory(join(tmpdir(), "radial-sign-"));
    const [file, publicKey] = ["commit", "key.pub"].map((each) => join(scratch.path, each));
    await writeFile(file, payload);
    // Git also takes the public key itself, for one that an agent holds.
    const literal = /^(?:key::|(?=ssh-))(.*)/.exec(name)?.[1];
    if (literal) await writeFile(publicKey, literal);
    await run(["-Y", "sign", "-n", "git", "-f", literal ? publicKey : name, file], signal);
    return await readFile(`${file}.sig`, "utf8");
  }

  await sign(new TextEncoder().encode("Radial tries the key.\n"), signal);
  return { email, sign };
}
