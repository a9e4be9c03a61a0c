// `log --follow`: prints what runs write, and how they end, as it happens.
import { setTimeout } from 'node:timers/promises';
import { counted } from '../format.js';
import type { Cron, Run, RunsQuery } from '../index.js';
import { type RunDetails, runLines } from './listings.js';
import { noteLines } from './table.js';
import type { Terminal } from './terminal.js';

const POLL_MS = 300;
/** A poll reads this many runs, and ten times as many until it has reached one that it knows. */
const WINDOW = 20;

const keyOf = ({ jobId, id, attempt, startedAt }: Run) =>
  JSON.stringify([jobId, id, attempt, startedAt]);

export class LogFollower {
  /** How many characters of each running attempt's output have been dealt with. */
  private positions = new Map<string, number>();
  /** The ended attempts that the last poll saw. */
  private ended = new Set<string>();
  /** The attempt to which the last printed line belongs. */
  private current = '';

  constructor(
    private readonly cron: Cron,
    private readonly terminal: Terminal,
    private readonly filter: RunsQuery,
    private readonly details: RunDetails & { timezone: string },
  ) {}

  /** Starts with the runs in progress and the last `count` that have ended. */
  async follow(count: number, stop: AbortSignal): Promise<void> {
    const first = await this.read((ended) => ended.length >= Math.max(count, 1));
    this.ended = new Set(first.ended.map(keyOf));
    this.printAll(first.running, first.ended.slice(0, count));
    for (let fault = ''; !this.terminal.hasLostReader; ) {
      await setTimeout(POLL_MS, null, { signal: stop }).catch(() => {});
      if (stop.aborted) return;
      try {
        await this.poll();
        fault = '';
      } catch (error) {
        const text = `The store cannot be read, and is tried again: ${(error as Error).message}`;
        if (text !== fault) this.terminal.note(text);
        fault = text;
      }
    }
  }

  private async poll(): Promise<void> {
    const isKnown = (run: Run) => this.ended.has(keyOf(run));
    const { running, ended } = await this.read((some) => some.some(isKnown));
    // On a database, a record may become visible after one that is listed before it.
    const oldestKnown = ended.findLastIndex(isKnown);
    const recent = oldestKnown < 0 ? ended : ended.slice(0, oldestKnown);
    this.printAll(
      running,
      recent.filter((run) => !isKnown(run)),
    );
    this.ended = new Set(ended.map(keyOf));
  }

  private async read(isEnough: (ended: Run[]) => boolean) {
    for (let limit = this.positions.size + WINDOW; ; limit *= 10) {
      const runs = await this.cron.runs({ ...this.filter, limit });
      const ended = runs.filter(({ status }) => status !== 'running');
      if (runs.length < limit || isEnough(ended))
        return { running: runs.slice(0, runs.length - ended.length), ended };
    }
  }

  /** Both lists are newest first. */
  private printAll(running: Run[], ended: Run[]): void {
    for (const run of ended.toReversed()) this.print(run);
    this.positions = new Map(running.toReversed().map((run) => [keyOf(run), this.print(run)]));
  }

  /** Prints what is new of the attempt, and gives how far its output has been dealt with. */
  private print(run: Run): number {
    const key = keyOf(run);
    const position = this.positions.get(key);
    const { output, missed, end } = outputAfter(run, position ?? 0);
    const isNews = position === undefined || run.status !== 'running';
    if (output === '' && !isNews) return end;
    const text = missed > 0 ? `[${counted(missed, 'character')} not kept]\n…${output}` : output;
    const { timezone } = this.details;
    // Output has its run above it, also when several runs take turns.
    const lines =
      isNews || key !== this.current
        ? runLines({ ...run, output: text }, timezone, this.details)
        : noteLines([text]);
    this.terminal.event({ ...run, output, outputOmitted: missed }, lines);
    this.current = key;
    return end;
  }
}

/** `missed` counts the characters after `position` that the run has no longer. */
function outputAfter({ output, outputOmitted }: Run, position: number) {
  // Empty lines at the end are not printed, so they are left for when more has followed.
  const kept = output.slice(outputOmitted > 0 ? 1 : 0).replace(/(?<!\n)\n+$/, '');
  const missed = Math.max(0, outputOmitted - position);
  const rest = kept.slice(Math.max(0, position - outputOmitted));
  return {
    // The line break between two lines comes with the second.
    output: position > 0 && missed === 0 ? rest.replace(/^\n/, '') : rest,
    missed,
    end: Math.max(position, outputOmitted + kept.length),
  };
}
