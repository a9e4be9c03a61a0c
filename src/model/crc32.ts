import { crc32 as native } from 'node:zlib';

let table: Int32Array | undefined;

/** zlib's checksum. `previous` is that of the data before this. */
export function crc32(data: string | Uint8Array, previous = 0): number {
  // Node 22 has it only from 22.2.
  return typeof native === 'function' ? native(data, previous) : crc32ByTable(data, previous);
}

export function crc32ByTable(data: string | Uint8Array, previous = 0): number {
  table ??= Int32Array.from({ length: 256 }, (_, byte) => {
    let sum = byte;
    for (let bit = 0; bit < 8; bit++) sum = sum & 1 ? 0xedb88320 ^ (sum >>> 1) : sum >>> 1;
    return sum;
  });
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  let sum = ~previous;
  for (let at = 0; at < bytes.length; at++)
    sum = (table[(sum ^ (bytes[at] as number)) & 255] as number) ^ (sum >>> 8);
  return ~sum >>> 0;
}
