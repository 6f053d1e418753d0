import type { Duplex } from "node:stream";

/** Joins two connections. What one sent before it ended still arrives; a failure cuts both. */
export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [[a, b], [b, a]]) {
    const closed = (): void => {
      if (!from.readableEnded || to.writableFinished) to.destroy();
      else to.once("finish", () => to.destroy());
    };
    if (from.destroyed) to.destroy();
    from.on("error", () => {}).once("close", closed).pipe(to);
  }
}
