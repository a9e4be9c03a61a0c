import type { Attempt, OutsideAction, Perform, ScriptAction } from '../model/action.js';

let modules: typeof import('./module.js') | undefined;

/** Runs one attempt at an action. Each kind's code is loaded when it is first needed. */
export const perform: Perform = async (action, attempt) => {
  await start(action, attempt);
};

function start(action: OutsideAction, attempt: Attempt): unknown {
  switch (action.type) {
    case 'module':
      if (attempt.isolate) {
        const { runIsolated } = require('./isolate.js') as typeof import('./isolate.js');
        return runIsolated(action.path, attempt);
      }
      modules ??= require('./module.js') as typeof import('./module.js');
      return modules.runModule(action.path, attempt.root, attempt.run);
    case 'url':
      return (require('./url.js') as typeof import('./url.js')).runUrl(action, attempt);
    case 'command':
      return (require('./command.js') as typeof import('./command.js')).runCommand(action, attempt);
    case 'script':
      return startScript(action, attempt);
  }
}

function startScript({ script, language }: ScriptAction, attempt: Attempt): Promise<void> {
  const given = attempt.run.args;
  const args = Array.isArray(given) ? given : given === undefined ? [] : [given];
  if (language === 'vbscript') {
    const { runVbScript } = require('./vbscript.js') as typeof import('./vbscript.js');
    return runVbScript(script, args, attempt);
  }
  const { runJavaScript } = require('./javascript.js') as typeof import('./javascript.js');
  return runJavaScript(script, args, attempt);
}
