import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { archive } from "../../daemon/runner/kubernetes/archive.ts";
import { findProgram } from "../../rig/programs.ts";
import { tempDir } from "../../rig/temp.ts";

Deno.test("a checkout is packed without the `._` files that macOS's tar adds unless told not to", async () => {
  const dir = tempDir({ "a.txt": "one" });
  const tools = tempDir({
    tar: `#!/bin/sh
      [ -n "$COPYFILE_DISABLE" ] || : >"${dir}/._a.txt"
      exec "${findProgram("tar")}" "$@"`,
  });
  chmodSync(join(tools, "tar"), 0o755);
  const packed = await text(archive(dir, { PATH: `${tools}:${process.env.PATH}` }));
  assert.deepEqual(packed.match(/[._]*a\.txt/g), ["a.txt"]);
});
