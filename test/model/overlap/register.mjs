/** The values that one setting may have, after orders that overlapped or were left in doubt. */
export class Register {
  #writes;
  #history = [];

  constructor(value) {
    this.#writes = new Set([{ value, isOver: true }]);
  }

  /** Call it as a read begins. What it gives tells whether that read may find a value. */
  beginRead() {
    const possible = [...this.#writes].map(({ value }) => value);
    const { length } = this.#history;
    return (value) => possible.includes(value) || this.#history.includes(value, length);
  }

  /** An acknowledged order replaces those that were over when it began. A refused one is void. */
  async write(value, order) {
    const earlier = [...this.#writes].filter(({ isOver }) => isOver);
    const write = { value, isOver: false };
    this.#writes.add(write);
    this.#history.push(value);
    try {
      await order();
      for (const replaced of earlier) this.#writes.delete(replaced);
    } catch (error) {
      if (['unknown', 'closed'].includes(error.code)) this.#writes.delete(write);
      throw error;
    } finally {
      write.isOver = true;
    }
  }
}
