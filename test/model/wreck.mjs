// Makes the nth write fail: before it, half way through it or after it.
import fs from 'node:fs';

const FILE_WRITES = ['writeSync', 'writeFileSync', 'renameSync', 'linkSync', 'rmSync'];
const STORE_WRITES = [
  'updateJobs',
  'enqueue',
  'enqueueAll',
  'handOver',
  'save',
  'forgetReceipts',
  'configure',
  'close',
];

const fault = () => Object.assign(new Error('EIO: wrecked'), { code: 'EIO' });

/** Stands between the product and where it writes, for as long as one scenario lasts. */
export class Wreck {
  /** The armed fault has struck. */
  struck = false;
  /** The process has been killed: nothing that it does from now on has any effect. */
  down = false;
  #trap = null;
  #undo = [];

  constructor(folder) {
    for (const name of FILE_WRITES) {
      this.#patch(fs, name, (real) => this.#fileWrite(real, name, folder));
    }
  }

  /** `trap` is `{ write, when, fatal }`. If it is not fatal, only that one write fails. */
  arm(trap) {
    this.#trap = trap && { ...trap };
    this.struck = false;
  }

  /** Kills the process between two writes. */
  kill() {
    this.struck = true;
    this.down = true;
  }

  bury() {
    this.down = false;
  }

  /** For a store that writes no files. A write to it cannot be torn. */
  around(store) {
    const connect = async (member) => {
      const connection = await store.connect(member);
      for (const name of STORE_WRITES) {
        const real = connection[name].bind(connection);
        connection[name] = async (...args) => {
          const when = name === 'close' && !this.down ? null : this.#strikes();
          const result = when === 'before' ? null : await real(...args);
          if (when) throw fault();
          return result;
        };
      }
      return connection;
    };
    return { connect };
  }

  restore() {
    for (const undo of this.#undo) undo();
  }

  #strikes() {
    if (this.down) return 'before';
    const trap = this.#trap;
    if (!trap || this.struck || trap.write-- > 0) return null;
    this.struck = true;
    this.down = trap.fatal;
    return trap.when;
  }

  #fileWrite(real, name, folder) {
    return (target, data, ...rest) => {
      const ours = typeof target === 'number' ? target > 2 : String(target).startsWith(folder);
      // Node's writeFileSync may call writeSync, and that is one write.
      const when = ours && !this.inWrite ? this.#strikes() : null;
      const outer = this.inWrite;
      this.inWrite = true;
      try {
        if (when === null) return real(target, data, ...rest);
        if (when === 'after') real(target, data, ...rest);
        else if (when !== 'before' && name.startsWith('write')) {
          // A line that lacks only its last byte becomes whole with the next one.
          real(target, data.slice(0, when === 'torn' ? data.length >> 1 : -1), ...rest);
        }
        throw fault();
      } finally {
        this.inWrite = outer;
      }
    };
  }

  #patch(object, name, wrap) {
    const real = object[name];
    object[name] = wrap(real);
    this.#undo.push(() => {
      object[name] = real;
    });
  }
}
