const SAMPLE_BYTES = 4096;

function unicodeEncodingOf(sample: Uint8Array): string | undefined {
  const [first, second, third] = sample;
  if (first === 0xef && second === 0xbb && third === 0xbf) return 'utf-8';
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  // Without a byte order mark, UTF-16 shows as a zero in most of every other byte.
  const mostlyZero = (side: number): boolean =>
    sample.filter((byte, index) => byte === 0 && index % 2 === side).length > sample.length * 0.35;
  if (mostlyZero(1)) return 'utf-16le';
  return mostlyZero(0) ? 'utf-16be' : undefined;
}

function decoderFor(encoding: string | undefined): { decode(bytes: Uint8Array): string } {
  try {
    return new TextDecoder(encoding);
  } catch {
    return new TextDecoder();
  }
}

/** The text in `bytes`, without a byte order mark and with \n for line ends; undefined if they are binary. */
export function decodeText(bytes: Uint8Array, charset?: string): string | undefined {
  const text = decoderFor(unicodeEncodingOf(bytes.subarray(0, SAMPLE_BYTES)) ?? charset).decode(bytes);
  const sample = text.slice(0, SAMPLE_BYTES);
  // A few stray bytes must not make a script unreadable.
  const unprintable = sample.match(/[^\P{Cc}\s]|\ufffd/gu)?.length ?? 0;
  const share = sample.includes('\0') ? 0.05 : 0.3;
  return unprintable > sample.length * share ? undefined : text.replace(/\r\n?/g, '\n');
}
