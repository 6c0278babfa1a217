// What the command and the benchmark's reports say alike.

export function titleOf({ name, standIn }: { name: string; standIn: boolean }): string {
  return `${name}${standIn ? ' (a stand-in, not SAGE-4B)' : ''}`;
}

export function size(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}
