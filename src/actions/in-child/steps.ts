import type { Enqueue } from '../../model/action.js';
import type { copyJson } from '../../model/json.js';
import type { Progress, progressOf, StepCalls } from '../../model/step.js';
import type { EnqueueOptions, TaskInput } from '../../model/task-input.js';
import type { Failure } from './printer.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

/** A value for the site's process to save, or why it cannot be saved. */
export interface Packed {
  value?: unknown;
  refusal?: string;
}

/** `id` numbers a call, and `within` is the step in whose function it was made. */
export type ToSite = { progress?: Progress } & (
  | { type: 'step'; id: number; within?: number; name: unknown; hasWork: boolean }
  | { type: 'sleep'; id: number; within?: number; name: unknown; until: unknown; isDate: boolean }
  | ({ type: 'checkpoint'; id: number; within: number } & Packed)
  | ({ type: 'returned'; id: number } & Packed)
  | { type: 'threw'; id: number }
  /** `task`, and the answer to it, are in V8's serialized form as base64, since both hold Dates. */
  | { type: 'enqueue'; id: number; task: string }
  | { type: 'progress' }
  /** The module has acted on `received` messages, and has no call to make. Sent only during a sleep. */
  | { type: 'idle'; received: number }
  /** Answers `end`, with the error that the module has left uncaught since its handler returned. */
  | { type: 'ended'; failure: Failure }
);

export type ToChild =
  | { type: 'work'; id: number; cursor?: unknown }
  | { type: 'resolve'; id: number; value?: unknown }
  /** With no `error`, it is what the step's own function threw. */
  | { type: 'reject'; id: number; error?: { name: string; message: string } };

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  work?(step: unknown): unknown;
  thrown?: unknown;
}

/** Passes a module's steps and enqueues to the site's process, which alone decides and saves. */
export function relaySteps(
  send: (message: ToSite) => void,
  copy: typeof copyJson,
  check: typeof progressOf,
  maxBytes: number,
) {
  const { AsyncLocalStorage } = process.getBuiltinModule('node:async_hooks');
  const { isDate } = process.getBuiltinModule('node:util').types;
  const { serialize, deserialize } = process.getBuiltinModule('node:v8');
  const PROGRESS_MS = 100;
  const within = new AsyncLocalStorage<number>();
  const open = new Map<number, PendingCall>();
  const sleeps = new Set<number>();
  let lastId = 0;
  let received = 0;
  let idle: NodeJS.Immediate | undefined;
  let progress: Progress | undefined;
  let sentAt = -Infinity;
  let timer: NodeJS.Timeout | undefined;

  const relay = {
    /** Whether the site may still have something to ask. */
    isOpen(): boolean {
      return open.size > 0;
    },

    send(message: ToSite): void {
      send({ ...message, progress });
      clearTimeout(timer);
      [progress, timer, sentAt] = [undefined, undefined, performance.now()];
      relay.reportIdleSoon();
    },

    reportIdleSoon(): void {
      clearImmediate(idle);
      if (sleeps.size === 0) return;
      // A handler that has returned says so in the next turn, and that has to come first.
      idle = setImmediate(() => {
        idle = setImmediate(() => send({ type: 'idle', received }));
      });
    },

    flush(): void {
      if (progress) relay.send({ type: 'progress' });
    },

    call(message: ToSite & { id: number }, work?: PendingCall['work']): Promise<never> {
      return new Promise((resolve, reject) => {
        open.set(message.id, { resolve, reject, work });
        relay.send(message);
      });
    },

    pack(value: unknown, subject: string): Packed {
      try {
        return { value: value === undefined ? value : copy(value, subject, maxBytes) };
      } catch (error) {
        return { refusal: String((error as Error).message) };
      }
    },

    async work(id: number, step: PendingCall, cursor: unknown): Promise<void> {
      const context = {
        cursor,
        checkpoint(value: unknown) {
          const packed = relay.pack(value, 'cursor');
          return relay.call({ type: 'checkpoint', id: ++lastId, within: id, ...packed });
        },
      };
      try {
        const result = await within.run(id, () => step.work?.(context));
        relay.send({ type: 'returned', id, ...relay.pack(result, 'result') });
      } catch (error) {
        step.thrown = error;
        relay.send({ type: 'threw', id });
      }
    },

    receive(message: ToChild): void {
      const call = open.get(message.id) as PendingCall;
      received++;
      sleeps.delete(message.id);
      relay.reportIdleSoon();
      if (message.type === 'work') return void relay.work(message.id, call, message.cursor);
      open.delete(message.id);
      if (message.type === 'resolve') call.resolve(message.value);
      else call.reject(message.error ? Object.assign(new Error(), message.error) : call.thrown);
    },

    calls: {
      step(name, work) {
        const named = { id: ++lastId, within: within.getStore(), name };
        const hasWork = typeof work === 'function';
        return relay.call({ type: 'step', ...named, hasWork }, work as PendingCall['work']);
      },
      sleep(name, when) {
        const named = { id: ++lastId, within: within.getStore(), name };
        sleeps.add(named.id);
        const until = isDate(when) ? when.getTime() : when;
        return relay.call({ type: 'sleep', ...named, until, isDate: isDate(when) });
      },
      async enqueue(task: TaskInput, how?: EnqueueOptions) {
        if (how?.transaction)
          throw new TypeError('An isolated module cannot enqueue in a transaction');
        // Serializing would turn an instance of a class into a plain object, and hide the mistake.
        if (task?.args !== undefined) copy(task.args, 'args', Infinity);
        const sent = serialize(task).toString('base64');
        return deserialize(
          Buffer.from(await relay.call({ type: 'enqueue', id: ++lastId, task: sent }), 'base64'),
        );
      },
      progress(done, total) {
        progress = check(done, total);
        if (performance.now() - sentAt >= PROGRESS_MS) relay.flush();
        else timer ??= setTimeout(relay.flush, PROGRESS_MS);
      },
    } as StepCalls & { enqueue: Enqueue },
  };
  return relay;
}
