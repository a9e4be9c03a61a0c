/** Promises that have not settled yet. */
export class Pending {
  private readonly promises = new Set<Promise<unknown>>();

  add<T>(promise: Promise<T>): Promise<T> {
    const forget = () => this.promises.delete(promise);
    this.promises.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  /** Resolves when those that are pending now have settled, whether or not they reject. */
  settled(): Promise<unknown> {
    return Promise.allSettled(this.promises);
  }
}
