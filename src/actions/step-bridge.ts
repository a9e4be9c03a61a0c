import { AsyncResource } from 'node:async_hooks';
import { deserialize, serialize } from 'node:v8';
import type { ActionCall } from '../model/action.js';
import type { StepContext } from '../model/step.js';
import type { Failure } from './in-child/printer.js';
import type { Packed, ToChild, ToSite } from './in-child/steps.js';

/** Stands for what a step's function has thrown, which stays in the child. */
const THROWN_IN_CHILD = new Error('The step has failed');

/** A step whose function is running in the child. */
interface RemoteStep extends Pick<StepContext, 'checkpoint'> {
  name: string;
  /** The step's async context, in which its nested calls are made. */
  scope: AsyncResource;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Makes the step calls and enqueues of an isolated module on its run, as if its code were in this process. */
export class StepBridge {
  /** Counts the module's messages about its calls. */
  private calls = 0;
  private onEnded: ((failure: Failure) => void) | undefined;
  private readonly steps = new Map<number, RemoteStep>();
  private readonly outermost = new AsyncResource('visitcron.run');
  private isClosed = false;
  private sent = 0;
  private sleeps = 0;
  private endHold: (() => void) | null = null;

  constructor(
    private readonly call: ActionCall,
    private readonly write: (message: ToChild | { type: 'end' }) => void,
  ) {}

  receive(message: ToSite): void {
    if (message.type === 'ended') return void this.onEnded?.(message.failure);
    const { run } = this.call;
    if (message.progress) run.progress(message.progress.done, message.progress.total);
    if (message.type === 'idle' && message.received === this.sent) this.release();
    if (message.type === 'progress' || message.type === 'idle') return;
    this.calls++;
    if (message.type === 'sleep') this.sleeps++;
    this.hold();
    const { id } = message;
    if (message.type === 'returned' || message.type === 'threw') {
      const step = this.steps.get(id);
      if (message.type === 'threw') step?.reject(THROWN_IN_CHILD);
      else step?.resolve(this.unpack(step, message));
      return;
    }
    const around = 'within' in message ? this.steps.get(message.within ?? 0) : undefined;
    const answer = (around?.scope ?? this.outermost).runInAsyncScope(async () => {
      if (message.type === 'enqueue') {
        const enqueued = await run.enqueue(deserialize(Buffer.from(message.task, 'base64')));
        return serialize(enqueued).toString('base64');
      }
      if (message.type === 'checkpoint') {
        if (around) return around.checkpoint(this.unpack(around, message));
        throw new Error('The step has ended, and takes no checkpoint');
      }
      const name = message.name as string;
      if (message.type === 'step') {
        const work = (context: StepContext) => this.work(id, name, context);
        return run.step(name, (message.hasWork && work) as typeof work);
      }
      const until = message.until as number;
      return run.sleep(name, message.isDate ? new Date(until ?? Number.NaN) : until);
    });
    const settled = message.type === 'sleep' ? answer.finally(() => this.sleeps--) : answer;
    settled.then(
      (value) => this.send({ type: 'resolve', id, value }),
      (thrown: Error) => {
        const { name, message } = thrown;
        this.send({
          type: 'reject',
          id,
          ...(thrown !== THROWN_IN_CHILD && { error: { name, message } }),
        });
      },
    );
  }

  /** Waits for the steps that outlast the handler. Gives the failure of one that nothing awaited. */
  async end(hasFailed: boolean): Promise<Failure> {
    while (this.calls > 0) {
      await this.call.steps.finish(hasFailed);
      if (hasFailed || this.isClosed) break;
      const { calls } = this;
      const failure = await new Promise<Failure>((resolve) => {
        this.onEnded = resolve;
        this.write({ type: 'end' });
      });
      // Code that nothing awaits may have gone on to its next step.
      if (failure || this.calls === calls) return failure;
    }
    return null;
  }

  /** The child has gone, and with it every step that was at work. */
  close(): void {
    this.isClosed = true;
    this.onEnded?.(null);
    this.release();
    for (const step of this.steps.values()) step.reject(THROWN_IN_CHILD);
  }

  private send(message: ToChild): void {
    this.sent++;
    this.hold();
    this.write(message);
  }

  /**
   * Keeps a sleep from suspending the run until the child reports that it is idle, since it may be
   * about to call a step that runs beside the sleep.
   */
  private hold(): void {
    if (this.sleeps === 0 || this.isClosed) this.release();
    else if (this.endHold === null) {
      const held = new Promise<void>((resolve) => {
        this.endHold = resolve;
      });
      this.call.steps.hold(held);
    }
  }

  private release(): void {
    this.endHold?.();
    this.endHold = null;
  }

  private work(id: number, name: string, { cursor, checkpoint }: StepContext): Promise<unknown> {
    if (this.isClosed) throw THROWN_IN_CHILD;
    return new Promise((resolve, reject) => {
      const scope = new AsyncResource('visitcron.step');
      this.steps.set(id, { name, checkpoint, scope, resolve, reject });
      this.send({ type: 'work', id, cursor });
    }).finally(() => this.steps.delete(id));
  }

  private unpack({ name }: RemoteStep, { value, refusal }: Packed): unknown {
    if (refusal !== undefined) this.call.steps.refuse(name, refusal);
    return value;
  }
}
