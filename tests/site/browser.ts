// What the hosted app keeps in a browser.
import { button, confirm } from "../../rig/browser.ts";

/** Runs in a page. Stores the `rows` given, and returns the OAuth client's sessions. */
async function sessionRows(rows) {
  const result = (it) => new Promise((resolve) => it.onsuccess = () => resolve(it.result));
  const db = await result(indexedDB.open("@atproto-oauth-client"));
  const store = db.transaction("session", "readwrite").objectStore("session");
  for (const row of rows) store.put(row, row.value.tokenSet.sub);
  return await result(store.getAll(null)).finally(() => db.close());
}

export async function sessionsIn(page) {
  return (await page.evaluate(sessionRows, [])).map(({ value }) => value.tokenSet);
}

/** Makes the access token one whose time has run out. */
export async function expireSignIn(page) {
  const rows = await page.evaluateHandle(sessionRows, []);
  await rows.evaluate(([{ value }]) => value.tokenSet.expires_at = new Date(0).toISOString());
  await page.evaluate(sessionRows, rows);
}

/** Holds the sign-in in a tab at `url`, since its key cannot leave. Returns what puts it back. */
export async function copySignIn(page, url) {
  const holder = await page.context().newPage();
  await holder.goto(url);
  const rows = await holder.evaluateHandle(sessionRows, []);
  const viewer = await holder.evaluate(() => localStorage.getItem("radial.viewer"));
  return async () => {
    await holder.evaluate(sessionRows, rows);
    await holder.evaluate((did) => localStorage.setItem("radial.viewer", did), viewer);
    await holder.close();
  };
}

export async function copyIn(page) {
  await button(page, "This browser's copy").click();
  const dialog = page.getByRole("dialog");
  const digest = await dialog.locator(".command code").textContent();
  const stored = (await dialog.textContent()).includes("is kept");
  await confirm(page, "Close");
  return { digest, stored };
}
