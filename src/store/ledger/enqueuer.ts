import { Batcher, nextTick, portions } from '../batcher.js';
import type { Addition, Admission } from '../contract.js';
import { Capacity } from './capacity.js';
import { ENTRY_LIMITS, type Entry } from './entry.js';
import type { Ledger } from './ledger.js';

const TASKS_PER_SYNC = 1000;

type AddEntry = Extract<Entry, { type: 'add' }>;
/** One task, or several that are added all or none. */
type Request = Addition | { all: readonly Addition[] };
/** A refusal is an answer, so that it does not fail the calls that share its write. */
type Answer = Admission | Admission[] | Error;

/** What it needs of a `LedgerConnection`, which describes these methods. */
interface Writer {
  read(): Promise<Ledger>;
  commit(
    make: (ledger: Ledger) => AddEntry | null,
  ): Promise<Admission[] | null> | Admission[] | null;
  commitAll(entries: readonly AddEntry[]): Promise<Admission[][]>;
  sync(): Promise<void>;
}

const inEntries = (additions: readonly Addition[]) =>
  portions(additions, ENTRY_LIMITS, ({ task }) => task.body.length);

function unlessRefused<T extends Answer>(answer: Answer): T {
  if (answer instanceof Error) throw answer;
  return answer as T;
}

/** Adds tasks in the order of the calls. Overlapping calls for one task each share a sync. */
export class Enqueuer {
  private readonly requests = new Batcher<Request, Answer>({
    gather: nextTick,
    size: (waiting) => {
      const together = waiting.slice(0, TASKS_PER_SYNC).findIndex((request) => 'all' in request);
      return together < 0 ? TASKS_PER_SYNC : together;
    },
    write: async (batch) => {
      const first = batch[0] as Request;
      const answers =
        'all' in first
          ? [await this.writeAll(first.all)]
          : await this.writeEach(batch as Addition[]);
      await this.writer.sync();
      return answers;
    },
  });

  constructor(private readonly writer: Writer) {}

  add(addition: Addition): Promise<Admission> {
    return this.requests.add(addition).then(unlessRefused<Admission>);
  }

  addAll(all: readonly Addition[]): Promise<Admission[]> {
    return this.requests.add({ all }).then(unlessRefused<Admission[]>);
  }

  /** Resolves when every call has had its answer. */
  idle(): Promise<void> {
    return this.requests.idle();
  }

  private async writeEach(batch: readonly Addition[]): Promise<Answer[]> {
    const answers: Answer[] = [];
    for (const some of inEntries(batch)) {
      let refusals: (Error | null)[] = [];
      const admissions = await this.writer.commit(({ tasks }) => {
        const capacity = new Capacity(tasks);
        refusals = some.map(({ task }) => capacity.refusalOf(task));
        const additions = some.filter((_, index) => refusals[index] === null);
        return additions.length > 0 ? { type: 'add', additions } : null;
      });
      let next = 0;
      for (const refusal of refusals) answers.push(refusal ?? (admissions?.[next++] as Admission));
    }
    return answers;
  }

  private async writeAll(all: readonly Addition[]): Promise<Answer> {
    const capacity = new Capacity((await this.writer.read()).tasks);
    for (const { task } of all) {
      const refusal = capacity.refusalOf(task);
      if (refusal) return refusal;
    }
    const entries = Array.from(inEntries(all), (additions) => ({
      type: 'add' as const,
      additions,
    }));
    return (await this.writer.commitAll(entries)).flat();
  }
}
