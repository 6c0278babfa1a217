import type { Command } from 'commander';

export function addTasks(_program: Command): void {}
