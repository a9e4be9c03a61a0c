/** The values that one setting may end with, after orders that overlapped or were left in doubt. */
export class Register {
  #writes;

  constructor(value) {
    this.#writes = new Set([{ value, isOver: true }]);
  }

  get values() {
    return [...this.#writes].map(({ value }) => value);
  }

  /** An acknowledged order replaces those that were over when it began. A refused one is void. */
  async write(value, order) {
    const earlier = [...this.#writes].filter(({ isOver }) => isOver);
    const write = { value, isOver: false };
    this.#writes.add(write);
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
