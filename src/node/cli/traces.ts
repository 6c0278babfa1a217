import type { Command } from 'commander';

export function addTraces(_program: Command): void {}
