import { createHash } from "node:crypto";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { docker } from "../../rig/docker.ts";

const SCRIPT = "#!/bin/sh\nexec radial artifact submit --title Plan --body Done.\n";

/** The turn image with a `claude` that submits a plan at once, so that only Radial is measured. */
export async function instantImage(script: string = SCRIPT): Promise<string> {
  const tag = createHash("sha256").update(DEFAULT_IMAGE + script).digest("hex").slice(0, 12);
  const { Config } = await docker().getImage(DEFAULT_IMAGE).inspect();
  const replace =
    'f=/usr/local/bin/claude && rm -f "$f" && printf %s "$0" > "$f" && chmod 755 "$f"';
  const container = await docker().createContainer({
    Image: DEFAULT_IMAGE,
    User: "0",
    Cmd: ["sh", "-c", replace, script],
    NetworkDisabled: true,
  });
  try {
    await container.start();
    const { StatusCode } = await container.wait();
    if (StatusCode !== 0) throw new Error(`replacing claude exited with ${StatusCode}`);
    await container.commit({ repo: "radial-instant", tag, changes: `USER ${Config.User}` });
  } finally {
    await container.remove({ force: true });
  }
  return `radial-instant:${tag}`;
}
