import type { Perform } from '../model/action.js';

let modules: typeof import('./module.js') | undefined;

/** Runs one attempt at an action. Each kind's code is loaded when it is first needed. */
export const perform: Perform = async (action, attempt) => {
  if (action.type !== 'module' || attempt.isolate) {
    throw new Error(`This build cannot run ${attempt.isolate ? 'isolated' : action.type} actions.`);
  }
  modules ??= require('./module.js') as typeof import('./module.js');
  await modules.runModule(action.path, attempt.root, attempt.run);
};
