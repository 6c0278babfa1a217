import type { Command } from 'commander';

export function addDart(_program: Command): void {}
