// Never run: types.test.ts has the compiler check it.
import { expectTypeOf } from 'vitest';
import { type Conversation, type Guarded, isRefusal, type Refusal, type ToolContext } from '../../src/index.js';

declare const chat: Conversation;

const tools = chat.guard({
  none: () => 1,
  optional: (args?: { limit: number }) => args?.limit,
  defaulted: (limit = 10) => String(limit),
  typed: async (args: { id: number }) => [args.id],
  contextual(_: { id: number }, context) {
    expectTypeOf(context).toEqualTypeOf<ToolContext>();
  },
});

expectTypeOf(tools.none()).toEqualTypeOf<Promise<number | Refusal>>();
expectTypeOf(tools.optional()).toEqualTypeOf<Promise<number | undefined | Refusal>>();
expectTypeOf(tools.typed({ id: 1 })).toEqualTypeOf<Promise<number[] | Refusal>>();
tools.none(undefined, { signal: AbortSignal.abort() });
tools.optional({ limit: 1 });
tools.defaulted();

// @ts-expect-error It takes no arguments.
tools.none({ id: 1 });
// @ts-expect-error The limit is a number.
tools.optional({ limit: '1' });
// @ts-expect-error Its arguments are required.
tools.typed();
// @ts-expect-error The id is a number.
tools.typed({ id: '1' });
// @ts-expect-error There is no such tool.
tools.missing();
// @ts-expect-error A second argument would not be judged.
chat.guard({ move: (from: string, to: string) => from + to });
// @ts-expect-error A tool is a function.
chat.guard({ share: 1 });

interface Files {
  remove(args: { path: string }): boolean;
}
declare const files: Files;
const guarded: Guarded<Files> = chat.guard(files);
const result = await guarded.remove({ path: 'a' });
if (!isRefusal(result)) expectTypeOf(result).toEqualTypeOf<boolean>();
