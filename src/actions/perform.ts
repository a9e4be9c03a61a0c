import type { Perform } from '../model/action.js';
import { runCommand } from './command.js';
import { runIsolated } from './isolate.js';
import { runJavaScript } from './javascript.js';
import { runModule } from './module.js';
import { runUrl } from './url.js';
import { runVbScript } from './vbscript.js';

/** Runs one attempt at a module, URL, command or script. Rejects if it failed. */
export const perform: Perform = async (action, attempt) => {
  switch (action.type) {
    case 'module':
      await (attempt.isolate ? runIsolated : runModule)(action.path, attempt);
      return;
    case 'url':
      return runUrl(action, attempt);
    case 'command':
      return runCommand(action, attempt);
    case 'script': {
      const { args } = attempt.run;
      const list = Array.isArray(args) ? args : args === undefined ? [] : [args];
      const runScript = action.language === 'vbscript' ? runVbScript : runJavaScript;
      return runScript(action.script, list, attempt);
    }
  }
};
