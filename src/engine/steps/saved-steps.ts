import { setTimeout } from 'node:timers/promises';
import { isFull } from '../../model/refusal.js';
import type { Advance } from '../../model/run.js';
import {
  LISTED_STEPS,
  MAX_RUN_BYTES,
  type StepNote,
  type StepState,
  type StepSummary,
} from '../../model/step.js';
import { Batcher, portions } from '../../store/batcher.js';
import type { Save } from '../../store/contract.js';
import { isOutput, SAVES_PER_WRITE, sizeOf } from '../../store/saves.js';
import { runKeyOf, type StepAttempt, type StepWorker } from './contract.js';

const RETRY_MS = 500;

export const stepsIn = (saves: readonly Save[]) => saves.filter((save) => !isOutput(save));

/** How far a run had come at the last of its saves. */
export function advanceOf(all: readonly Save[]): Advance {
  const saves = stepsIn(all);
  const last = saves.at(-1)?.note;
  if (last === undefined) return {};
  const latest = saves.slice(-LISTED_STEPS).map(({ name, note }) => ({ name, state: note.state }));
  return { steps: { done: last.done, latest }, ...(last.progress && { progress: last.progress }) };
}

/** An attempt's copy of what its run has saved, and the only way in which it saves more. */
export class SavedSteps {
  /** This attempt has saved something that the run did not have. */
  hasAdvanced = false;
  /** Null once the saves of earlier attempts are here, or the attempt was stopped before that. */
  loading: Promise<void> | null = null;
  private readonly byName = new Map<string, Save>();
  /** The steps that changed last, oldest first. */
  private readonly latest = new Map<string, StepState>();
  private last: Save | undefined;
  private size = 0;
  private readonly writes = new Batcher<Save, undefined>({
    gather: () => Promise.resolve(),
    size: (waiting) => portions(waiting, SAVES_PER_WRITE, sizeOf).next().value?.length ?? 1,
    write: (saves) => this.write(saves),
  });

  constructor(
    private readonly attempt: StepAttempt,
    private readonly worker: StepWorker,
  ) {
    if (attempt.claim.attempt > 1) this.loading = this.load();
  }

  get summary(): StepSummary | undefined {
    if (this.latest.size === 0) return undefined;
    const latest = Array.from(this.latest, ([name, state]) => ({ name, state }));
    return { done: this.last?.note.done ?? 0, latest };
  }

  get(name: string): Save | undefined {
    return this.byName.get(name);
  }

  /** Lists a step as the latest, and writes nothing. */
  list(name: string, state: StepState): void {
    const { latest } = this;
    latest.delete(name);
    if (latest.set(name, state).size > LISTED_STEPS)
      latest.delete(latest.keys().next().value ?? '');
  }

  /**
   * Resolves when the store has it, or when the attempt has been stopped. Throws at once if the run
   * would have saved too much.
   */
  save(name: string, state: StepState, value: string, until?: number): Promise<void> {
    const { last, attempt } = this;
    const earlier = this.byName.get(name);
    if (this.size + sizeOf({ name, value }) - (earlier ? sizeOf(earlier) : 0) > MAX_RUN_BYTES) {
      throw new RangeError(
        `the run's saved steps would be over the limit of ${MAX_RUN_BYTES} bytes. Keep large results elsewhere, and loop over rows with checkpoint.`,
      );
    }
    // A run that saves the same cursor and dies, time after time, is getting nowhere.
    const isNew = earlier?.value !== value || earlier.note.state !== state;
    const note: StepNote = {
      state,
      until,
      done: (last?.note.done ?? 0) + (state === 'done' ? 1 : 0),
      attempt: isNew ? attempt.claim.attempt : (last?.note.attempt ?? 0),
      progress: attempt.progress,
    };
    const save = { name, seq: (last?.seq ?? 0) + 1, note, value };
    this.keep(save);
    return this.writes.add(save);
  }

  private keep(save: Save): void {
    const earlier = this.byName.get(save.name);
    this.size += sizeOf(save) - (earlier ? sizeOf(earlier) : 0);
    this.byName.set(save.name, save);
    this.last = save;
    this.list(save.name, save.note.state);
  }

  private async load(): Promise<void> {
    const { attempt, worker } = this;
    const saves = await this.untilAnswered(() => worker.read(runKeyOf(attempt.claim)));
    for (const save of stepsIn(saves ?? [])) this.keep(save);
    attempt.progress ??= this.last?.note.progress;
    this.loading = null;
  }

  private async write(all: Save[]): Promise<undefined[]> {
    const { attempt, worker } = this;
    const saves = all.length === 1 ? all : [...new Map(all.map((s) => [s.name, s])).values()];
    const isKept = await this.untilAnswered(() => worker.write(attempt.claim, saves));
    if (isKept === false) attempt.stop('interrupted', 'Another process has taken the run over');
    if (isKept) {
      this.hasAdvanced ||= all.at(-1)?.note.attempt === attempt.claim.attempt;
      attempt.restartTimeout();
    }
    return [];
  }

  /** An outage must not cost the work that a step has done, so the run waits for the store. */
  private async untilAnswered<T>(ask: () => Promise<T>): Promise<T | undefined> {
    while (this.attempt.stopReason === null) {
      try {
        return await ask();
      } catch (fault) {
        if (isFull(fault)) throw fault;
        if (this.worker.mayWaitForStore(fault)) await setTimeout(RETRY_MS);
        else this.attempt.stop('interrupted', 'Its process was shutting down');
      }
    }
    return undefined;
  }
}
