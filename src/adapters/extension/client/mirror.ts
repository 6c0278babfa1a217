// Keeps the host's copy of a conversation like the client's, across lost links.
import { messageOf } from '../../../common/errors.js';
import type { Json } from '../../../common/json.js';
import { randomId } from '../../../common/random-id.js';
import type { Entry } from '../../../messages/entry.js';
import type { ShownCall } from '../../../probes/probe.js';
import type { Send } from '../../../probes/relay/index.js';
import type { ToClient, ToHost } from '../messages.js';
import type { Connection } from './connection.js';
import { Journal } from './journal.js';
import type { Link } from './link.js';

/** A conversation has no end, so the host is told to drop those that were used longest ago. */
const MAX_OPEN = 32;

/** For each link, the conversations that its host has, the one that was used last at the end. */
const opened = new WeakMap<Link, Set<Mirror>>();

/** Answers a link's requests for probes, each from the place that its conversation named. */
export function answerProbes(link: Link): void {
  async function answer({ id, chat, request }: ToClient<'probe'>): Promise<void> {
    const send = [...(opened.get(link) ?? [])].find((mirror) => mirror.chat === chat)?.probes;
    const reply = await (async () => send?.(request))().catch((error) => ({ fault: messageOf(error) }));
    link.post({ type: 'probed', id, reply });
  }
  link.listen((message) => message.type === 'probe' && answer(message));
}

export class Mirror {
  readonly chat = randomId();
  readonly #journal = new Journal();
  /** The link whose host has all that the journal has. */
  #upToDate: Link | undefined;
  #holds = 0;

  constructor(
    private readonly connection: Connection,
    private readonly place: Pick<ToHost<'open'>, 'id' | 'tab' | 'scope'>,
    readonly probes: Send | undefined,
  ) {}

  get id(): string {
    return this.place.id;
  }

  /** A link whose host has this conversation. */
  link(): Promise<Link> {
    return this.connection.link().then((link) => this.#openOn(link));
  }

  /** Keeps the conversation at the host, until the function that it gives is called. */
  hold(): () => void {
    this.#holds++;
    return () => this.#holds--;
  }

  say(speaker: 'user' | 'agent', text: string): void {
    this.#change(() => {
      this.#journal.addMessage(speaker, text);
      return { type: 'say', chat: this.chat, speaker, text };
    });
  }

  sync(entries: Entry[]): void {
    this.#change(() => {
      this.#journal.replace(entries);
      return this.#wholeHistory();
    });
  }

  /** `link` is the one whose host has recorded the call itself. */
  noteCall(link: Link | undefined, call: ShownCall, secret: readonly string[], result: Json): void {
    this.#journal.addCall(call, secret, result);
    if (link && link !== this.#upToDate) this.#upToDate = undefined;
  }

  /** A host that is out of reach gets the change later, with the rest of the journal. */
  #change(apply: () => ToHost): void {
    void this.connection.link().then((link) => this.#openOn(link).post(apply()), apply);
  }

  #wholeHistory(): ToHost {
    return { type: 'sync', chat: this.chat, messages: this.#journal.messages() };
  }

  #openOn(link: Link): Link {
    const mirrors = opened.get(link) ?? new Set();
    const wasOpen = mirrors.delete(this);
    const [oldest] = mirrors.size >= MAX_OPEN ? [...mirrors].filter((mirror) => mirror.#holds === 0) : [];
    if (oldest && mirrors.delete(oldest)) link.post({ type: 'drop', chat: oldest.chat });
    opened.set(link, mirrors.add(this));
    if (!wasOpen) link.post({ type: 'open', chat: this.chat, ...this.place, hasProbes: this.probes !== undefined });
    if (!(wasOpen && this.#upToDate === link) && !this.#journal.isEmpty) link.post(this.#wholeHistory());
    this.#upToDate = link;
    return link;
  }
}
