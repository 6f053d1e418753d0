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
