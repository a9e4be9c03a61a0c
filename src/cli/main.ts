import { CommanderError } from 'commander';
import { buildProgram } from './program.js';
import { Terminal } from './terminal.js';

const args = process.argv.slice(2);
// Known before parsing, since a mistake in the arguments is answered in JSON too.
const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
const terminal = new Terminal(flags.includes('--json'));
let ended = false;

async function end(error?: unknown): Promise<void> {
  if (ended) return;
  ended = true;
  if (error !== undefined) terminal.fail(error);
  await terminal.flush();
  // The site's config may have left a server or a pool open.
  process.exit(terminal.exitCode);
}

process.on('uncaughtException', (error) => end(error ?? 'The site’s code threw nothing'));
process.on('exit', (code) => {
  if (ended) return;
  terminal.fail('The site’s config or a job ended the process, or waited for what never came.');
  process.exitCode = code || 1;
});

/** What to report of an error. Commander throws also when it has shown the help that was asked for. */
function errorToReport(error: unknown): unknown {
  if (!(error instanceof CommanderError)) return error;
  if (error.exitCode === 0) return undefined;
  if (error.code === 'commander.help') return 'Name a command.';
  const isExcess = error.code === 'commander.excessArguments';
  const quote = isExcess ? '\nPut a value with spaces in quotes.' : '';
  return `${error.message.replace(/^error: /, '')}${quote}\nAdd --help to see the usage.`;
}

const parsed = buildProgram(terminal).parseAsync(args, { from: 'user' });
parsed.then(() => undefined, errorToReport).then(end);
