import type { EventEmitter } from 'node:events';
import type { Endpoint } from 'comlink';

/** One end of the channel between a parent and its child process, as Comlink wants it. */
export function processEndpoint(peer: EventEmitter, send: (message: object) => void): Endpoint {
  const events = new EventTarget();
  peer.on('message', (data: unknown) => events.dispatchEvent(new MessageEvent('message', { data })));
  return {
    postMessage: send,
    addEventListener: (type, listener) => events.addEventListener(type, listener),
    removeEventListener: (type, listener) => events.removeEventListener(type, listener),
  };
}
