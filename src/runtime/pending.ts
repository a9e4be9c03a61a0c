/** Promises that have not settled yet. */
export class Pending {
  private readonly promises = new Set<Promise<unknown>>();

  /** Gives a promise that settles as this one does, so a rejection that nobody awaits still shows. */
  add<T>(promise: Promise<T>): Promise<T> {
    const { promises } = this;
    promises.add(promise);
    return promise.then(
      (value) => {
        promises.delete(promise);
        return value;
      },
      (error) => {
        promises.delete(promise);
        throw error;
      },
    );
  }

  /** Resolves when those that are pending now have settled, whether or not they reject. */
  settled(): Promise<unknown> {
    return Promise.allSettled(this.promises);
  }
}
