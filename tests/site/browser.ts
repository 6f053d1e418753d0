// What the hosted app keeps in a browser.
import { button, confirm } from "../../rig/browser.ts";

/** The tokens that the OAuth client has stored. */
export const sessionsIn = (page) =>
  page.evaluate(async () => {
    const result = (it) => new Promise((resolve) => it.onsuccess = () => resolve(it.result));
    const db = await result(indexedDB.open("@atproto-oauth-client"));
    const rows = await result(db.transaction("session").objectStore("session").getAll());
    db.close();
    return rows.map(({ value }) => value.tokenSet);
  });

export async function copyIn(page) {
  await button(page, "This browser's copy").click();
  const dialog = page.getByRole("dialog");
  const digest = await dialog.locator(".command code").textContent();
  const stored = (await dialog.textContent()).includes("is kept");
  await confirm(page, "Close");
  return { digest, stored };
}
