import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';

const MAX_COUNT = 100_000;

/** Paths are made absolute as they are read, since the process then moves to the site's folder. */
export function path(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give a path.');
  return resolve(text);
}

export function whole(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

function slotCount(text: string): number {
  if (whole(text) > MAX_COUNT) throw new InvalidArgumentError(`The most is ${MAX_COUNT}.`);
  return whole(text);
}

function priority(text: string): string | number {
  return /^\d+$/.test(text) ? Number(text) : text;
}

export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export const choice = (flags: string, help: string, choices: string[]) =>
  new Option(flags, help).choices(choices);

export function previewFlags(command: Command, count: number): Command {
  return command
    .option('--timezone <zone>', 'an IANA zone, such as Europe/Berlin')
    .option('--from <time>', 'list the slots strictly after this ISO time (default: now)')
    .option('--count <n>', 'how many slots', slotCount, count);
}

export function pageFlags(command: Command, limit: number): Command {
  return command
    .option('-n, --limit <n>', 'show at most this many', whole, limit)
    .option('--offset <n>', 'leave out this many first', whole);
}

export function jobFlags(command: Command): Command {
  const cap = (text: string) => (text === 'none' ? text : whole(text));
  command
    .optionsGroup('When:')
    .option('--schedule <schedule>', 'a cron expression, or a schedule as JSON')
    .option('--timezone <zone>', 'an IANA zone for this job')
    .addOption(choice('--catch-up <rule>', 'which missed slots run', ['once', 'all', 'skip']))
    .option('--max-catch-up <n>', 'with "all", run only the newest n, or "none" for no cap', cap);
  return runFlags(command);
}

/** What jobs and tasks have in common. */
export function runFlags(command: Command): Command {
  return command
    .optionsGroup('Action (one of the first five):')
    .option('--handler <name>', 'a name in the site’s handlers option')
    .option('--module <file>', 'a module that exports a function or a class', path)
    .option('--url <url>', 'a URL to load')
    .option('--command <line>', 'a shell command line, run in the site’s folder')
    .option('--script <file>', 'a JavaScript or VBScript file, whose text is stored', path)
    .option('--language <name>', 'of the script (default: VBScript for .vbs, else JavaScript)')
    .option('--method <method>', 'of the URL’s request')
    .option('--header <"name: value">', 'of the URL’s request; repeatable', collect)
    .option('--body <text>', 'of the URL’s request')
    .option('--auth <user:password>', 'HTTP Basic authentication')
    .option('--capture <">file">', 'keep the output: ">file" replaces, ">>file" appends')
    .optionsGroup('Policy:')
    .option('--description <text>', 'what it is for')
    .option('--timeout <duration>', 'such as 90s or 1h30m')
    .option('--retries <n>', 'further attempts after a failure', whole)
    .option('--retry-delay <duration>', 'the wait before the first retry')
    .option('--priority <priority>', 'low, medium, high or urgent', priority)
    .option('--isolate', 'run a module where a timeout really stops it')
    .option('--no-isolate', 'run it in the site’s process')
    .option('--retry-interrupted', 'try again if its process died')
    .option('--no-retry-interrupted', 'do not');
}
