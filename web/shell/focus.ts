// When the focused control leaves the page, a browser sends the keyboard back to the very top.

const REMEMBERED = 30;

/** Moves the focus to the control that led there, or else to the nearest thing that remains. */
export function keepFocus(): void {
  let earlier: HTMLElement[] = [];
  /** The focused element, and then each that holds it. */
  let path: HTMLElement[] = [];
  document.addEventListener("focusin", (event) => {
    path = event.composedPath().filter((node) => node instanceof HTMLElement);
    earlier = [path[0], ...earlier.filter((it) => it !== path[0]).slice(0, REMEMBERED)];
  });
  document.addEventListener("pointerdown", ({ target }) => {
    if (!path[0]?.contains(target as Node)) path = [];
  });
  const restore = (): void => {
    if (path[0]?.isConnected !== false || document.activeElement !== document.body) return;
    const at = path.findIndex(({ isConnected }) => isConnected);
    const [gone, around] = [path[at - 1], path[at]];
    // The button that opened a form may have been drawn anew, so it is found by its name.
    const opener = earlier.find((it) => !gone.contains(it));
    const name = (it?: HTMLElement): string | undefined => it?.ariaLabel ?? it?.textContent;
    const twin = [...around.querySelectorAll("button")].find((it) => name(it) === name(opener));
    const next = opener?.matches("button") && around.contains(opener) ? opener : twin ?? around;
    if (next.tabIndex < 0) next.tabIndex = -1;
    next.focus({ preventScroll: true });
  };
  new MutationObserver(() => path[0]?.isConnected === false && setTimeout(restore))
    .observe(document.body, { childList: true, subtree: true });
}
