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

buildProgram(terminal)
  .parseAsync(args, { from: 'user' })
  .then(
    () => end(),
    (error) => {
      if (!(error instanceof CommanderError)) return end(error);
      if (error.exitCode === 0) return end();
      if (error.code === 'commander.help') return end('Name a command.');
      const quote =
        error.code === 'commander.excessArguments' ? '\nPut a value with spaces in quotes.' : '';
      return end(`${error.message.replace(/^error: /, '')}${quote}\nAdd --help to see the usage.`);
    },
  );
