import { agreementLine, type Comparison } from '../../bench/compare.js';
import { tableOf, workloadLine } from '../../bench/table.js';
import { safe } from '../cli/terminal.js';

export function printComparison({ workload, runs, agreement, caveats }: Comparison): void {
  const sections = tableOf(runs.map(({ result }) => result));
  const heading = runs.length > 1 ? [['', ...runs.map(({ name }) => name)]] : [];
  const body = sections.flatMap(({ title, rows }) => [
    [title],
    ...rows.map(({ label, cells }) => [`  ${label}`, ...cells.map((cell) => cell ?? '-')]),
  ]);
  const lines = [...heading, ...body].map((cells) => cells.map(safe));
  const width = (column: number): number => Math.max(...lines.map((cells) => cells[column]?.length ?? 0));
  const padded = lines.map((cells) => cells.map((cell, column) => cell.padEnd(width(column))).join('  '));
  const notes = [...agreement.map(agreementLine), ...caveats].map(safe);
  const text = [safe(workloadLine(workload)), '', ...padded, '', ...notes].map((line) => line.trimEnd());
  console.log(text.join('\n').trimEnd());
}
