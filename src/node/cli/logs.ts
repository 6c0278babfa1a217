import type { Command } from 'commander';

export function addLogs(_program: Command): void {}
