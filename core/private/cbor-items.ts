/**
 * How many values some CBOR holds, counted no further than `limit`. Decoding costs by the value and
 * not by the byte, and this costs far less than decoding. It does not say that the CBOR is valid.
 */
export function countItems(bytes: Uint8Array, limit: number): number {
  let count = 0;
  for (let at = 0; at < bytes.length && count <= limit; count++) {
    const type = bytes[at] >> 5;
    let argument = bytes[at++] & 31;
    if (argument >= 24) {
      const end = at + (1 << (argument - 24));
      for (argument = 0; at < end; at++) argument = argument * 256 + (bytes[at] ?? 0);
    }
    // Bytes and text.
    if (type === 2 || type === 3) at += argument;
  }
  return count;
}
