// Takes the place of `core/platform.ts` in a browser.
import type { Platform } from "../core/platform.ts";
import { chunksOf } from "./chunks.ts";
import { isLocalName } from "./local-names.ts";
import { settings } from "./settings.ts";

/** One worker has a replica at a time, so any other that it names has ended. */
const pid = crypto.getRandomValues(new Uint32Array(1))[0];

export const platform: Platform = {
  env: { RADIAL_PLC_URL: settings.plc, RADIAL_HANDLE_RESOLVER: settings.handleResolver },
  pid,
  isRunning: (other) => other === pid,
  // A page cannot look a name up, so one that is local by its form counts as loopback.
  addressesOf: (host) => Promise.resolve(isLocalName(host) ? ["127.0.0.1"] : []),
  textRecords: () => Promise.resolve([]),
  proxyFor: () => undefined,
};

// Not every Safari can iterate over a stream, which is how each reply is read.
ReadableStream.prototype[Symbol.asyncIterator] ??=
  chunksOf as ReadableStream[typeof Symbol.asyncIterator];
