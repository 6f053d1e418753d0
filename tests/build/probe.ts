// A program that leans on everything the build treats specially.
import process from "node:process";
import { COMMIT, PACKED } from "../../core/version.ts";

const { createClient } = await import("@libsql/client");
const database = createClient({ url: "file:probe.db" });
const { rows } = await database.execute("select 6 * 7 as answer");

const { SecretKey } = await import("@number0/iroh");
const { default: Dockerode } = await import("dockerode");
const { DEFAULT_IMAGE, hasImage } = await import("../../daemon/image/build.ts");
const { lock } = await import("proper-lockfile");
await (await lock("probe.db"))();

console.log(JSON.stringify({
  commit: COMMIT,
  packed: PACKED,
  answer: rows[0].answer,
  keyBytes: SecretKey.generate().toBytes().length,
  image: await hasImage(new Dockerode(), DEFAULT_IMAGE) && DEFAULT_IMAGE,
  leaked: process.env.FROM_DOTENV,
}));
