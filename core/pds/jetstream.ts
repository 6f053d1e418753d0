import { UsageError } from "../errors.ts";
import { NAMESPACE } from "../records/uri.ts";
import { listen } from "./socket.ts";

/** What a stream tells us. Nothing in it is trusted: it only says whom to read. */
export interface Hints {
  /** The stream has just connected, so anything may have been missed. */
  connected(): void;
  wrote(did: string): void;
  /** The account's identity or status changed. */
  changed(did: string): void;
}

/** Follows the members' Radial records. Call the function it returns when the members change. */
export function followJetstream(
  address: string,
  members: () => string[],
  hints: Hints,
  signal: AbortSignal,
): () => void {
  let current: WebSocket | undefined;
  const sendFilter = (): void => {
    const payload = { wantedCollections: [`${NAMESPACE}*`], wantedDids: members() };
    // An empty list would ask for the whole network.
    if (current?.readyState !== WebSocket.OPEN || payload.wantedDids.length === 0) return;
    current.send(JSON.stringify({ type: "options_update", payload }));
  };
  const url = jetstreamUrl(address);
  // The filter goes in a message, since it changes and may outgrow a URL.
  url.searchParams.set("requireHello", "true");
  void listen(url, {
    onOpen(socket): void {
      current = socket;
      sendFilter();
      hints.connected();
    },
    onFrame(frame): void {
      const { did, kind } = JSON.parse(String(frame));
      if (kind === "commit") hints.wrote(did);
      else hints.changed(did);
    },
  }, signal);
  return sendFilter;
}

export function jetstreamUrl(address: string): URL {
  const url = URL.parse(address.trim());
  if (!url || !/^(ws|http)s?:$/.test(url.protocol)) {
    throw new UsageError(
      `${JSON.stringify(address)} is not a Jetstream address; write it as wss://host`,
    );
  }
  if (url.pathname === "/") url.pathname = "/subscribe";
  return url;
}
