// The host's end of one conversation.
import { digestOf } from '../../../common/digest.js';
import type { Conversation } from '../../../gate/conversation.js';
import type { Gate, HostedOptions } from '../../../gate/gate.js';
import { flattenProbes } from '../../../gate/probing.js';
import type { Probe, ShownCall } from '../../../probes/probe.js';
import { relayedProbes, type Send } from '../../../probes/relay/index.js';
import { Recent } from '../../shared/recent.js';
import type { ToHost } from '../messages.js';
import type { Caller } from './host.js';

const MAX_MARKED_CALLS = 1000;

const keyOf = ({ tool, arguments: args }: ShownCall): string => digestOf([tool, args]);

/** Fails each call on its way through the gate, so that the audit trail has the cause. */
function unreadable(error: unknown): Probe {
  const fail = (): Promise<never> => Promise.reject(error);
  return { name: 'env_page', description: 'Unavailable.', inputSchema: {}, read: fail, secrets: fail };
}

/** A content script's names stand within those that the browser gives it. */
function namesFor({ id, tab, scope }: ToHost<'open'>, caller: Caller | undefined): HostedOptions {
  if (caller) {
    const party = `tab ${caller.tab}`;
    return { id: `${caller.origin} ${party} ${id}`, party, scope: `${party} ${caller.origin} ${scope ?? ''}` };
  }
  const party = tab === undefined ? undefined : `tab ${tab}`;
  return { id, party, scope: scope ?? party };
}

export class HostedChat {
  readonly conversation: Conversation;
  /** A client that comes back and opens the same gets this conversation again. */
  readonly identity: string;
  /** The way to its probes, through the client that has it now. */
  send: Send = () => undefined;
  readonly #hasProbes: boolean;
  readonly #marked = new Recent<string, ReadonlySet<string>>(MAX_MARKED_CALLS);
  #probes: readonly Probe[] = [];
  #listed = '';
  #listing: Promise<void> | undefined;

  static identityOf = ({ id, tab, scope, hasProbes }: ToHost<'open'>): string =>
    JSON.stringify([id, tab, scope, hasProbes]);

  constructor(gate: Gate, opening: ToHost<'open'>, caller: Caller | undefined) {
    this.identity = HostedChat.identityOf(opening);
    this.#hasProbes = opening.hasProbes;
    const currentProbes = opening.hasProbes ? () => this.#probes : undefined;
    const options: HostedOptions = { ...namesFor(opening, caller), currentProbes };
    this.conversation = gate.conversation(options);
  }

  /** Learns which probes the page serves now. Calls that arrive together share one answer, and keep their order. */
  async listProbes(): Promise<void> {
    if (!this.#hasProbes) return;
    this.#listing ??= this.#list().finally(() => {
      this.#listing = undefined;
    });
    await this.#listing;
  }

  secretArguments(call: ShownCall): string[] {
    return this.#marked.size > 0 ? [...(this.#marked.get(keyOf(call)) ?? [])] : [];
  }

  async #list(): Promise<void> {
    try {
      const probes = flattenProbes(await relayedProbes((request) => this.send(request)));
      // Probes that are in use know what has been read for a call, and so stay.
      if (JSON.stringify(probes) !== this.#listed) this.#probes = probes.map((probe) => this.#notingSecrets(probe));
      this.#listed = JSON.stringify(probes);
    } catch (error) {
      [this.#probes, this.#listed] = [[unreadable(error)], ''];
    }
  }

  #notingSecrets(probe: Probe): Probe {
    const secrets: Probe['secrets'] = async (call, context) => {
      const found = (await probe.secrets?.(call, context)) ?? {};
      const names = new Set([...this.secretArguments(call), ...(found.arguments ?? [])]);
      if (names.size > 0) this.#marked.set(keyOf(call), names);
      return found;
    };
    return probe.secrets ? { ...probe, secrets } : probe;
  }
}
