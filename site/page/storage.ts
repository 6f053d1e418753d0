/** What is kept of whoever is using the site, besides their tokens and drafts. */
export const KEYS = {
  viewer: "radial.viewer",
  name: "radial.signInName",
  visits: "radial.visits",
  lastScreen: "radial.lastScreen",
};
const OAUTH_DATABASE = "@atproto-oauth-client";

/** False where the browser refuses this site storage. `localStorage` then lasts as long as the page. */
export const hasStorage: boolean = (() => {
  try {
    return localStorage.length >= 0;
  } catch {
    const items = new Map<string, string>();
    const value: Partial<Storage> = {
      getItem: (key) => items.get(key) ?? null,
      setItem: (key, text) => void items.set(key, text),
      removeItem: (key) => void items.delete(key),
    };
    Object.defineProperty(globalThis, "localStorage", { value });
    return false;
  }
})();

/** Empties the OAuth client's database, which cannot be deleted while any tab has it open. */
export async function forgetViewer(): Promise<void> {
  await new Promise((resolve, reject) => {
    const opening = indexedDB.open(OAUTH_DATABASE);
    // There was none, and the client could not use an empty one.
    opening.onupgradeneeded = () => resolve(opening.transaction!.abort());
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const names = [...opening.result.objectStoreNames];
      const clearing = opening.result.transaction(names, "readwrite");
      for (const name of names) clearing.objectStore(name).clear();
      clearing.oncomplete = resolve;
      clearing.onabort = () => reject(clearing.error);
    };
  });
  for (const key of Object.values(KEYS)) localStorage.removeItem(key);
}
