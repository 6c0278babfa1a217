import { approximate } from '../common/approximate.js';
import { excerpt } from '../common/excerpt.js';
import { type Json, sizeOf } from '../common/json.js';
import { spell } from '../common/spelling.js';
import type { CallEntry, Entry } from '../messages/entry.js';
import type { ShownCall } from '../probes/probe.js';
import type { Case, HistoryEvent } from './judge.js';
import type { Secrets } from './secrets.js';

const MAX_SIZE = 64 * 2 ** 20;
const SHORTENED_LENGTH = 400;

/** What happened in one conversation. An event's id is its place, counted from 1. */
export class History {
  readonly #secrets: Secrets;
  readonly #events: HistoryEvent[] = [];
  readonly #userTurns: number[] = [];
  /** Calls at the end of a framework's messages: the agent has asked for them, and they have not run. */
  #announced: ShownCall[] = [];
  #size = 0;
  /** Results before this index are already short. */
  #shortened = 0;

  constructor(secrets: Secrets, entries: readonly Entry[] = []) {
    this.#secrets = secrets;
    const settled = entries.findLastIndex(({ kind }) => kind !== 'call') + 1;
    const events = new Map<CallEntry | undefined, HistoryEvent>();
    for (const [index, entry] of entries.entries()) {
      if (entry.kind === 'result') this.addResult(events.get(entry.call), entry.content);
      else if (entry.kind !== 'call') this.addMessage(entry.kind, entry.text);
      else {
        const call = { tool: entry.tool, arguments: secrets.hideArguments(approximate(entry.arguments)) };
        if (index < settled) events.set(entry, this.addCall(call));
        else this.#announced.push(call);
      }
    }
  }

  addMessage(kind: 'user' | 'agent' | 'system', text: string): void {
    const content = this.#secrets.hideFields(text) as string;
    const source = kind === 'user' ? 'user' : 'agent';
    if (kind === 'user') this.#userTurns.push(this.#events.length);
    this.#add({ action: kind === 'system' ? 'system' : 'message', args: { content }, content, source });
  }

  addCall(call: ShownCall): HistoryEvent {
    const announced = this.#announcedAs(call);
    this.#announced = this.#announced.filter((other) => other !== announced);
    return this.#add(callEvent(call));
  }

  addResult(call: HistoryEvent | undefined, result: unknown): void {
    const hidden = this.#secrets.hideFields(approximate(result));
    const content = typeof hidden === 'string' ? hidden : spell(hidden);
    const origin = call && { cause: call.id, tool_name: call.tool_name };
    this.#add({ content, observation: 'mcp', source: 'agent', ...origin });
  }

  /** The case for `call`: all that came before it, and not the call itself. */
  caseFor(call: ShownCall): Case {
    const [events, userTurns, secrets] = [this.#events, this.#userTurns, this.#secrets];
    const [settled, turns] = [events.length, userTurns.length];
    const announced = this.#announcedAs(call);
    const siblings = announced ? this.#announced.slice(0, this.#announced.indexOf(announced)) : this.#announced;
    const earlier = siblings.map((sibling, index) => ({ ...callEvent(sibling), id: String(settled + index + 1) }));
    const length = settled + earlier.length;
    const at = (index: number): HistoryEvent => {
      const { id, cause, ...event } = (index < settled ? events[index] : earlier[index - settled]) as HistoryEvent;
      // A value can become known as a secret long after it was first written down.
      return { ...secrets.hideValues(event), id, ...(cause && { cause }) };
    };
    const history = {
      length,
      at,
      indexOf: (id: string) => (/^[1-9]\d*$/.test(id) && Number(id) <= length ? Number(id) - 1 : -1),
      firstUserTurn: userTurns[0],
      *userTurns() {
        for (let turn = turns - 1; turn >= 0; turn--) yield userTurns[turn] as number;
      },
    };
    return { id: String(length + 1), call, history };
  }

  #announcedAs(call: ShownCall): ShownCall | undefined {
    const text = ({ arguments: args }: ShownCall): string => spell(this.#secrets.hideValues(args));
    return this.#announced.find((other) => other.tool === call.tool && text(other) === text(call));
  }

  #add(fields: Omit<HistoryEvent, 'id'>): HistoryEvent {
    const event = { ...fields, id: String(this.#events.length + 1) };
    this.#events.push(event);
    this.#size += sizeOf(event as Json);
    while (this.#size > MAX_SIZE && this.#shortened < this.#events.length) this.#shorten(this.#shortened++);
    return event;
  }

  #shorten(index: number): void {
    const event = this.#events[index];
    if (!event?.observation || !event.content) return;
    // A slice would keep the whole string alive.
    const content = structuredClone(excerpt(this.#secrets.hideValues(event.content), SHORTENED_LENGTH));
    this.#size -= event.content.length - content.length;
    this.#events[index] = { ...event, content };
  }
}

function callEvent({ tool, arguments: args }: ShownCall): Omit<HistoryEvent, 'id'> {
  return { action: 'call_tool_mcp', args: { arguments: args, name: tool }, source: 'agent', tool_name: tool };
}
