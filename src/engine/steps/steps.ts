import type { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
import { copyJson } from '../../model/json.js';
import { messageOf } from '../../model/problem.js';
import { MAX_SAVE_BYTES, type StepContext, type StepState } from '../../model/step.js';
import { parseDuration } from '../../schedule/duration.js';
import { PIECE_NAME } from '../output/pieces.js';
import { type Call, Calls } from './calls.js';
import type { StepAttempt, StepWorker } from './contract.js';
import { SavedSteps } from './saved-steps.js';

const MAX_NAME_LENGTH = 200;
/** The last instant that a Date can hold. */
const LAST_TIME = 8.64e15;

/** The async context of a run's code. */
export interface RunScope<Of = StepAttempt> {
  attempt: Of;
  /** The step in whose function the code is. */
  call?: Call;
}

/** A step whose function has been called. */
interface Begun {
  name: string;
  call: Call;
  /** A checkpoint has told it to end, so whatever it returns is not its result. */
  wasCut: boolean;
}

const parse = (value: string | undefined): unknown => (value ? JSON.parse(value) : undefined);

/** `step`, `checkpoint` and `sleep` for one attempt. It is made when the run first calls one. */
export class Steps {
  readonly saved: SavedSteps;
  readonly calls: Calls;
  private readonly names = new Set<string>();
  /** The calls of the steps whose function has not returned. */
  private readonly running = new Set<Call>();

  constructor(
    private readonly attempt: StepAttempt,
    private readonly worker: StepWorker,
    private readonly scope: AsyncLocalStorage<RunScope>,
  ) {
    this.saved = new SavedSteps(attempt, worker);
    this.calls = new Calls(attempt, worker);
  }

  step(name: string, work: (step: StepContext) => unknown): Promise<unknown> {
    return this.named('step', name, async (call) => {
      if (typeof work !== 'function') throw new TypeError(`Step "${name}" needs a function`);
      const { saved, calls, attempt } = this;
      const earlier = saved.get(name);
      if (earlier?.note.state === 'done') return parse(earlier.value);
      if (calls.pendingStop) return calls.wait(call);
      saved.list(name, 'begun');
      const begun: Begun = { name, call, wasCut: false };
      const context: StepContext = {
        cursor: parse(earlier?.value),
        checkpoint: (cursor) => calls.make(call, (own) => this.checkpoint(begun, own, cursor)),
      };
      let result: unknown;
      this.running.add(call);
      try {
        result = await this.scope.run({ attempt, call }, work, context);
      } catch (error) {
        if (!begun.wasCut) throw error;
      } finally {
        this.running.delete(call);
      }
      if (begun.wasCut) return calls.wait(call);
      return this.complete(call, name, result);
    });
  }

  sleep(name: string, when: unknown): Promise<unknown> {
    return this.named('sleep', name, async (call) => {
      const { saved, calls, worker } = this;
      const earlier = saved.get(name)?.note;
      if (earlier?.state === 'done') return;
      const until = earlier?.until ?? endOfSleep(name, when, worker.now());
      if (until > worker.now()) {
        if (earlier?.until === undefined) await this.save(name, 'sleeping', undefined, until);
        call.sleep = name;
        await calls.wait(call, until);
      }
      await this.complete(call, name, undefined);
    });
  }

  /** Fails the run for good, since another attempt would repeat the step's work only to fail again. */
  refuse(name: string, why: string): void {
    this.attempt.stop('failed', new Error(`Step "${name}" cannot be saved: ${why}`));
  }

  private named(kind: string, name: string, work: (call: Call) => Promise<unknown>) {
    const { calls, attempt, saved } = this;
    const scope = this.scope.getStore();
    if (attempt.result?.status === 'succeeded') {
      const { jobId, description } = attempt.claim;
      const subject = jobId === null ? `Task "${description}"` : `Job "${jobId}"`;
      this.worker.reportMisuse(
        `${subject} called ${kind} "${String(name)}" after its handler had returned, so that was not done. Await the function that calls it`,
      );
    }
    return calls.make(scope?.attempt === attempt ? scope.call : undefined, async (call) => {
      if (attempt.stopReason && calls.hasThrown(attempt.stopReason)) return calls.park(call);
      if (typeof name !== 'string' || name === '' || name.length > MAX_NAME_LENGTH) {
        throw new TypeError(`${kind} takes a name first, of 1 to ${MAX_NAME_LENGTH} characters`);
      }
      if (name.startsWith(PIECE_NAME)) {
        throw new TypeError(`Names that start with "${PIECE_NAME}" are reserved. Choose another`);
      }
      if (this.names.has(name)) {
        throw new Error(
          `The name "${name}" is used twice in one attempt. Give each step and sleep its own, in a loop by adding the row's id`,
        );
      }
      this.names.add(name);
      if (saved.loading) await saved.loading;
      // Going over many saved steps takes time too.
      if (saved.get(name)) await calls.giveWay();
      return attempt.stopReason ? calls.wait(call) : work(call);
    });
  }

  private async checkpoint(step: Begun, call: Call, cursor: unknown): Promise<void> {
    if (!this.running.has(step.call))
      throw new Error(`Step "${step.name}" has ended, and takes no checkpoint`);
    await this.save(step.name, 'begun', cursor);
    const reason = this.attempt.stopReason ?? this.calls.pendingStop;
    if (reason === null) return;
    // The call may come from a nested step, which could catch the error and pass for finished.
    if (this.attempt.stopReason === null && this.hasStepAtWorkIn(step.call)) return;
    if (step.wasCut) return this.calls.park(call);
    step.wasCut = true;
    throw this.calls.toThrow(reason);
  }

  private hasStepAtWorkIn(outer: Call): boolean {
    const isInside = ({ parent }: Call): boolean =>
      !!parent && (parent === outer || isInside(parent));
    return [...this.running].some((call) => call.children === 0 && isInside(call));
  }

  private async complete(call: Call, name: string, result: unknown): Promise<unknown> {
    const { calls, attempt } = this;
    const copy = await this.save(name, 'done', result);
    // Another step that is at work may be waiting for this result.
    const givesWay = attempt.stopReason || (calls.pendingStop && !calls.isBusy(call));
    return givesWay ? calls.wait(call) : copy;
  }

  /**
   * Gives the value as a later attempt would get it. Nothing is saved once the attempt has been
   * stopped, since code that heeds its signal returns with its work half done.
   */
  private async save(name: string, state: StepState, value: unknown, until?: number) {
    const { attempt, worker } = this;
    if (attempt.stopReason) return undefined;
    let copy: unknown;
    try {
      const subject = state === 'begun' ? 'cursor' : 'result';
      copy = value === undefined ? value : copyJson(value, subject, MAX_SAVE_BYTES);
      await this.saved.save(name, state, JSON.stringify(copy) ?? '', until);
    } catch (error) {
      this.refuse(name, messageOf(error));
    }
    const turn = this.calls.giveWay();
    if (turn) await turn;
    // A sleep suspends the run by itself, and for longer.
    if (state !== 'sleeping') this.calls.suspendFor(worker.suspendedBy());
    return copy;
  }
}

function endOfSleep(name: string, when: unknown, now: number): number {
  if (when === undefined)
    throw new TypeError(`sleep takes a name and then a duration, but got only "${name}"`);
  if (!types.isDate(when))
    return Math.min(now + parseDuration(when, `duration of sleep "${name}"`), LAST_TIME);
  if (Number.isNaN(when.getTime())) throw new TypeError(`Sleep "${name}" got an invalid Date`);
  return when.getTime();
}
