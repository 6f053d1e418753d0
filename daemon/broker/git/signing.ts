// Git in the sandbox takes the sidecar for its signing program, and the sidecar hands each commit
// to the daemon. The key is often the operator's own, so it signs nothing but a commit, and only one
// that an agent wrote and whose committer's name shows which agent made it.
import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import pLimit from "p-limit";
import { messageOf, RadialError } from "../../../core/errors.ts";
import { SIGN } from "../../../core/sidecar/supervision.ts";
import { shellWord } from "../../../core/text/shell.ts";
import type { GitSetting } from "../../git/environment.ts";
import type { Signer } from "../../git/signer.ts";
import type { Attachment, TurnSite } from "../attachment.ts";
import { AGENT_DOMAIN } from "./policy.ts";
import { readBody } from "../proxy.ts";
import { hasTurnToken } from "../token.ts";

export const MAX_SIGNED_COMMITS = 1000;
export const MAX_COMMIT_BYTES = 1024 * 1024;
const PATH = "/git/sign";
const HEADERS =
  /^tree [0-9a-f]+\n(?:parent [0-9a-f]+\n)*author [^<>\n]* <([^<>\n]*)> \d+ [+-]\d{4}\ncommitter (.*) \d+ [+-]\d{4}\n(?:encoding [\w-]+\n)?\n/;

export interface SigningOptions {
  site: TurnSite;
  signer: Signer;
  agent: { profile: string; email: string };
  holds(): boolean;
}

export function signingBroker(
  { site, signer, agent, holds }: SigningOptions,
): Pick<Attachment, "route" | "files"> & { settings: GitSetting[] } {
  const name = `${agent.profile} (${agent.email})`;
  const program = `${site.home}/.config/git/sign`;
  const inOrder = pLimit(1);
  let left = MAX_SIGNED_COMMITS;

  async function sign(request: IncomingMessage): Promise<string> {
    if (!hasTurnToken(request, site) || !holds()) {
      throw new RadialError("this turn no longer holds its request, so stop working");
    }
    const commit = await readBody(request, MAX_COMMIT_BYTES);
    if (commit === undefined) throw new RadialError("the commit's message is over 1 MiB");
    // A gpg signature holds for any file of these bytes, and an archive may begin with anything.
    if (!isUtf8(commit) || commit.includes(0)) {
      throw new RadialError("only a commit whose message is UTF-8 text is signed");
    }
    const [, author, committer] = HEADERS.exec(commit.toString()) ?? [];
    if (committer !== `${name} <${signer.email}>`) {
      throw new RadialError(
        "only this agent's commits are signed; leave the committer as it was set",
      );
    }
    // Forges show the committer by address alone, so only the author tells a reader whose it is.
    if (!author.endsWith(`@${AGENT_DOMAIN}`)) {
      throw new RadialError("only what an agent wrote is signed; commit with --reset-author");
    }
    if (left-- <= 0) throw new RadialError(`a turn may sign ${MAX_SIGNED_COMMITS} commits at most`);
    return await inOrder(() => signer.sign(commit, site.signal));
  }

  // Git stores whatever the program prints, so a signature of any format can pass for gpg's.
  const call = ["radial", SIGN, site.endpoint.url + PATH, site.token].map(shellWord).join(" ");
  const content = `#!/bin/sh\n${call} && printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n`;
  return {
    files: [{ path: program, content, mode: 0o755 }],
    settings: [
      ["committer.name", name],
      ["committer.email", signer.email],
      ["commit.gpgSign", "true"],
      ["gpg.program", program],
    ],
    route(request, response): boolean {
      if (request.url !== PATH) return false;
      sign(request).then(
        (signature) => response.end(signature),
        (error) => response.writeHead(403).end(messageOf(error)),
      );
      return true;
    },
  };
}
