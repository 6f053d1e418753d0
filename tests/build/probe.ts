// A program that leans on everything the build treats specially.
import process from "node:process";
import { COMMIT, PACKED } from "../../core/version.ts";

const { openDatabase } = await import("../../core/sqlite-file.ts");
const database = openDatabase("probe.db", { name: "probe", migrations: [] });
const row = database.get<{ answer: number }>("SELECT 6 * 7 AS answer");

const { SecretKey } = await import("@number0/iroh");
const { default: Dockerode } = await import("dockerode");
const { DEFAULT_IMAGE, hasImage } = await import("../../daemon/image/build.ts");

console.log(JSON.stringify({
  commit: COMMIT,
  packed: PACKED,
  answer: row?.answer,
  keyBytes: SecretKey.generate().toBytes().length,
  image: await hasImage(new Dockerode(), DEFAULT_IMAGE) && DEFAULT_IMAGE,
  leaked: process.env.FROM_DOTENV,
}));
