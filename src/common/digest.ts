import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import type { Json } from './json.js';
import { spell } from './spelling.js';

/**
 * SHA-256 of a value's one spelling, in hex. Not WebCrypto, which pages on plain HTTP lack and which an
 * IndexedDB transaction cannot wait for.
 */
export function digestOf(value: Json): string {
  return bytesToHex(sha256(new TextEncoder().encode(spell(value))));
}
