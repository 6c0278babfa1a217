type Emit = (value: unknown) => Promise<void>;

export const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> =>
  typeof (value as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator] === 'function';

/** Gives the last value, which the SDK takes as the tool's result. */
export async function drain(stream: AsyncIterable<unknown>, emit?: Emit): Promise<unknown> {
  let last: unknown;
  for await (last of stream) await emit?.(last);
  return last;
}

/** What `work` emits. It never waits for the reader, so that one who forgets the stream cannot keep the turn. */
export async function* relay(work: (emit: Emit) => Promise<unknown>): AsyncGenerator<unknown> {
  const { readable, writable } = new TransformStream({}, {}, { highWaterMark: Number.POSITIVE_INFINITY });
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const finished = work((value) => writer.write(value));
  const close = (): Promise<void> => writer.close().catch(() => {});
  void finished.then(close, close);
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
    await finished;
  } finally {
    // The tool's next value then ends it.
    await reader.cancel(new Error('The stream was dropped.'));
  }
}
