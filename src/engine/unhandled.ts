// A rejection that nobody handles ends the site's process. One that comes from a run's steps is
// kept from doing that, and left to the run.

type Notice = (promise: Promise<unknown>) => void;

const notices = new WeakMap<object, Notice>();
const handledLate = new WeakSet<Promise<unknown>>();
let guards = 0;

const onHandled = (promise: Promise<unknown>) => void handledLate.add(promise);

function onUnhandled(reason: unknown, promise: Promise<unknown>): void {
  const notice = notices.get(reason as object);
  notice?.(promise);
  if (notice || process.listenerCount('unhandledRejection') > 1) return;
  // It is the app's own, so Node gets it back to deal with as it would have.
  stopListening();
  Promise.reject(reason);
}

function stopListening(): void {
  process.off('unhandledRejection', onUnhandled).off('rejectionHandled', onHandled);
}

/** Takes the unhandled rejections of one attempt, from its making until `end`. */
export class RejectionGuard {
  private readonly unhandled = new Map<Promise<unknown>, object>();

  constructor() {
    guards++;
    stopListening();
    process.on('unhandledRejection', onUnhandled).on('rejectionHandled', onHandled);
  }

  /** The first error given to `expect` that the code has still not handled. */
  get missed(): object | undefined {
    for (const [promise, error] of this.unhandled) if (!handledLate.has(promise)) return error;
    return undefined;
  }

  /** Code that starts two branches and awaits them in turn never gets to handle the second's. */
  ignore(reason: Error): void {
    notices.set(reason, () => {});
  }

  expect(error: object): void {
    notices.set(error, (promise) => this.unhandled.set(promise, error));
  }

  end(): void {
    setImmediate(() => {
      if (--guards === 0) stopListening();
    });
  }
}
