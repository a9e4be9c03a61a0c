/** Remembers up to `limit` computed values, and starts afresh when it is full. */
export class Cache<Key, Value> {
  readonly #values = new Map<Key, Value>();

  constructor(private readonly limit: number) {}

  get(key: Key, compute: (key: Key) => Value): Value {
    let value = this.#values.get(key);
    if (value === undefined) {
      value = compute(key);
      if (this.#values.size >= this.limit) this.#values.clear();
      this.#values.set(key, value);
    }
    return value;
  }
}
