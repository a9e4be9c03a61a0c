import { resolve } from 'node:path';
import type { Perform } from '../model/action.js';
import { runCommand } from './command.js';
import { runJavaScript } from './javascript.js';
import { runIsolated, runModule } from './module.js';
import { runUrl } from './url.js';
import { runVbScript } from './vbscript.js';

/** Runs one attempt at a module, URL, command or script. Rejects if it failed. */
export const perform: Perform = async (action, call) => {
  switch (action.type) {
    case 'module':
      await (call.isolate ? runIsolated : runModule)(resolve(call.root, action.path), call);
      return;
    case 'url':
      return runUrl(action, call);
    case 'command':
      return runCommand(action, call);
    case 'script': {
      const { args } = call.run;
      const list = Array.isArray(args) ? args : args === undefined ? [] : [args];
      const runScript = action.language === 'vbscript' ? runVbScript : runJavaScript;
      return runScript(action.script, list, call);
    }
  }
};
