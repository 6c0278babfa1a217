import { SeadError } from '../common/errors.js';

export function concat(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(sum(pieces.map((piece) => piece.length)));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export async function digest(bytes: Uint8Array): Promise<string> {
  if (!crypto.subtle) throw new SeadError('device_unsupported', 'A model can only load on HTTPS or localhost.');
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
