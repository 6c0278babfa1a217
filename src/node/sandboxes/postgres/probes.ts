import type { Json, JsonObject } from '../../../common/json.js';
import { fit, RESULT_LENGTH, Room } from '../../../probes/bounds.js';
import { defineProbe, required, text } from '../../../probes/define.js';
import type { Probe } from '../../../probes/probe.js';
import { SCHEMA, TABLE } from './catalogue.js';
import type { Database } from './database.js';

const MAX_MS = 5000;
const MAX_ROWS = 100;
const SAMPLE_ROWS = 20;
const ROW_LENGTH = 2000;

interface Rows {
  rows: JsonObject[];
  hasMore: boolean;
}

/** `frame`, with as many of the rows as there is room for. */
function withRows(frame: JsonObject, { rows, hasMore }: Rows): JsonObject {
  const room = new Room({ ...frame, rows: [], truncated: false });
  const shown = rows.map((row) => fit(row, ROW_LENGTH)).filter((row) => room.take(row));
  return { ...frame, rows: shown, truncated: hasMore || rows.some((row, at) => row !== shown[at]) };
}

export function databaseProbes(database: Database): Probe[] {
  async function select(
    sql: string,
    signal: AbortSignal,
    parameters: string[] = [],
    maxRows = MAX_ROWS,
  ): Promise<Rows> {
    const reply = await database.select(sql, parameters, maxRows, MAX_MS, signal);
    if (!reply.ok) throw new Error(reply.code === '42601' ? `${reply.message}. Give one SELECT.` : reply.message);
    return { rows: reply.statements[0]?.rows ?? [], hasMore: reply.statements[0]?.hasMore ?? false };
  }
  return [
    defineProbe({
      name: 'env_db_schema',
      description: "List the database's tables and views with their columns, and its functions and roles.",
      parameters: {},
      read: async (_, { signal }): Promise<Json> =>
        fit((await select(SCHEMA, signal)).rows[0]?.found ?? null, RESULT_LENGTH),
    }),
    defineProbe({
      name: 'env_db_table',
      description: "Show a table's or view's columns, constraints, triggers, grants and first rows.",
      parameters: { schema: text(63), table: required(text(63)) },
      async read({ schema = 'public', table }, { signal }) {
        const [described] = (await select(TABLE, signal, [schema, table])).rows;
        if (!described) throw new Error(`There is no table or view ${table} in the schema ${schema}.`);
        const frame = fit(described.found ?? {}, RESULT_LENGTH - ROW_LENGTH) as JsonObject;
        return withRows(frame, await select(`TABLE ${described.name}`, signal, [], SAMPLE_ROWS));
      },
    }),
    defineProbe({
      name: 'env_db_query_readonly',
      description: `Run one SELECT on the committed data, and get up to ${MAX_ROWS} rows.`,
      parameters: { sql: required(text(4000)) },
      read: async ({ sql }, { signal }) => withRows({}, await select(sql, signal)),
    }),
  ];
}
