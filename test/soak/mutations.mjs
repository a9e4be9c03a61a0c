// Faults that are put into the built code as it loads, to show that the checks can fail.
import Module from 'node:module';
import { normalize } from 'node:path';

/** Each edit is a file under dist/src, a piece of its text, and what takes its place. */
export const MUTATIONS = {
  /** A claim on the file or memory store wins, whatever was written since its process last read. */
  'claim-check': [
    ['store/ledger/connection.js', 'version === (ledger.jobs.get(id)?.version ?? 0)', 'true'],
    ['store/ledger/ledger.js', 'version < job.version', 'false'],
  ],
  /** A file that a dead process was taking is added again. */
  receipts: [['store/ledger/ledger.js', 'this.receipts.has(receipt)', 'false']],
  /** A task does not wait for the one before it in its group. */
  groups: [['store/ledger/task-table.js', 'if (place.before === null)', 'if (true)']],
  /** An interrupted run is not tried again. */
  rescue: [['engine/verdict.js', '&& policy.retryInterrupted', '&& false']],
  /** A changed schedule drops the slots that were owed. */
  owed: [['engine/jobs/setups.js', 'isOwed(before, now)', 'false']],
  /** The gate opens only for its regular look. */
  gate: [['index.js', 'Math.min(dueAt,this.lookAt)', 'this.lookAt']],
};

/** Call before the package is loaded. */
export function mutate(name) {
  if (!Object.hasOwn(MUTATIONS, name)) {
    throw new Error(`There is no mutation "${name}". Choose from ${Object.keys(MUTATIONS)}`);
  }
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (source, path, ...rest) {
    let text = source;
    for (const [file, from, to] of MUTATIONS[name]) {
      if (!path.endsWith(normalize(`dist/src/${file}`))) continue;
      if (!text.includes(from)) {
        // The engine would take a thrown error for a fault of the store, and carry on.
        console.error(`The mutation "${name}" is out of date: ${file} has no "${from}"`);
        process.exit(2);
      }
      text = text.replace(from, to);
    }
    return compile.call(this, text, path, ...rest);
  };
}
