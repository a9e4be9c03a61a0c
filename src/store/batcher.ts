export interface BatchRules<Item, Result> {
  /** Awaited before each batch, so that the callers whom the last one answered can join it. */
  gather(): Promise<unknown>;
  /** How many of the waiting items, from the first, go into the next batch. One always does. */
  size(waiting: readonly Item[]): number;
  /** Gives a result for each item, in their order. If it rejects, every call in the batch does. */
  write(batch: Item[]): Promise<readonly Result[]>;
}

/** Gathers once the promises that have resolved have run their callbacks, within the same turn. */
export const nextTick = () => new Promise((resolve) => process.nextTick(resolve));

/** Lets overlapping calls share one write. One batch is written at a time, in the calls' order. */
export class Batcher<Item, Result> {
  private readonly items: Item[] = [];
  private readonly callers: { resolve(result: Result): void; reject(error: unknown): void }[] = [];
  private writing: Promise<void> | null = null;

  constructor(private readonly rules: BatchRules<Item, Result>) {}

  get isBusy(): boolean {
    return this.writing !== null;
  }

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.items.push(item);
      this.callers.push({ resolve, reject });
      this.writing ??= this.writeAll();
    });
  }

  /** Resolves when every call has had its answer. It never rejects. */
  async idle(): Promise<void> {
    await this.writing;
  }

  private async writeAll(): Promise<void> {
    while (this.items.length > 0) {
      await this.rules.gather();
      const batch = this.items.splice(0, Math.max(1, this.rules.size(this.items)));
      const callers = this.callers.splice(0, batch.length);
      try {
        const results = await this.rules.write(batch);
        for (const [index, { resolve }] of callers.entries()) resolve(results[index] as Result);
      } catch (error) {
        for (const { reject } of callers) reject(error);
      }
    }
    this.writing = null;
  }
}

/** Splits `items` into portions within both limits. An item over the limit is a portion alone. */
export function* portions<T>(
  items: readonly T[],
  limits: { items: number; characters: number },
  charactersOf: (item: T) => number = () => 0,
): Generator<T[]> {
  let portion: T[] = [];
  let characters = 0;
  for (const item of items) {
    const size = charactersOf(item);
    const isFull = portion.length === limits.items || characters + size > limits.characters;
    if (isFull && portion.length > 0) {
      yield portion;
      portion = [];
      characters = 0;
    }
    portion.push(item);
    characters += size;
  }
  if (portion.length > 0) yield portion;
}
