/** A binary heap whose top is the item with the lowest key. */
export class Heap<T> {
  private readonly keys: number[] = [];
  private readonly items: T[] = [];

  get size(): number {
    return this.keys.length;
  }

  /** Infinity when empty. */
  get topKey(): number {
    return this.keys[0] ?? Infinity;
  }

  get top(): T | undefined {
    return this.items[0];
  }

  push(key: number, item: T): void {
    let index = this.keys.length;
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if ((this.keys[parent] as number) <= key) break;
      this.move(parent, index);
      index = parent;
    }
    this.keys[index] = key;
    this.items[index] = item;
  }

  pop(): T | undefined {
    const { keys, items } = this;
    const top = items[0];
    const key = keys.pop() as number;
    const item = items.pop() as T;
    if (keys.length === 0) return top;
    let index = 0;
    for (let child = 1; child < keys.length; child = 2 * index + 1) {
      if (child + 1 < keys.length && (keys[child + 1] as number) < (keys[child] as number)) child++;
      if ((keys[child] as number) >= key) break;
      this.move(child, index);
      index = child;
    }
    keys[index] = key;
    items[index] = item;
    return top;
  }

  clear(): void {
    this.keys.length = 0;
    this.items.length = 0;
  }

  private move(from: number, to: number): void {
    this.keys[to] = this.keys[from] as number;
    this.items[to] = this.items[from] as T;
  }
}
