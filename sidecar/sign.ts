import process from "node:process";
import { RadialError } from "../core/errors.ts";

/** As git's signing program: the daemon's signature of the commit on stdin. */
export async function sign(url: string, token: string): Promise<string> {
  const body = new Blob(await Array.fromAsync(process.stdin));
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(url, { method: "POST", headers, body });
  const text = (await response.text()).trimEnd();
  if (response.ok) return text;
  throw new RadialError(text);
}
