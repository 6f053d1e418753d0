/** One request and its answer. Every call rejects once the connection has closed. */
export interface Stream {
  /** Exactly `length` bytes. */
  read(length: number): Promise<Uint8Array>;
  write(bytes: Uint8Array): Promise<void>;
  /** Ends both directions. What was written is still delivered. */
  end(): void;
}

export interface Connection {
  /** The peer's endpoint id, which the handshake proved. */
  readonly remote: string;
  open(): Promise<Stream>;
  accept(): Promise<Stream>;
  close(reason: string): void;
  /** Why the connection closed, if it has. */
  closeReason(): string | undefined;
}

/** How to reach an endpoint. Its id is its Ed25519 public key in hex. */
export interface Address {
  endpoint: string;
  relays: string[];
  addresses: string[];
}

export interface Transport {
  readonly port: number;
  address(): Address;
  /** Resolves when the endpoint has a relay, if it uses any, or when the signal aborts. */
  online(signal: AbortSignal): Promise<void>;
  connect(address: Address, signal: AbortSignal): Promise<Connection>;
  /** Hands over each inbound connection until the transport closes. */
  listen(onConnection: (connection: Connection) => void): void;
  close(): Promise<void>;
}

export const ENDPOINT_PATTERN = /^[0-9a-f]{64}$/;

export function isDialable(address: Address): boolean {
  return address.relays.length + address.addresses.length > 0;
}
