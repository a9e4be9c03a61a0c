// Flags that several commands share, and the functions that read a flag's text.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { expandDataFolder, resolvePath } from '../tools.js';

const MAX_SLOTS = 100_000;
/** The types of task other than `handler`, which has a flag of its own. */
const TASK_TYPES = ['url', 'command', 'script', 'module'];

/** Paths are made absolute as they are read, since the process then moves to the site's folder. */
export function path(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give a path.');
  return resolvePath(text);
}

export const storeFolder = (text: string): string => path(expandDataFolder(text, process.cwd()));

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

function slotCount(text: string): number {
  if (wholeNumber(text) > MAX_SLOTS) throw new InvalidArgumentError(`The most is ${MAX_SLOTS}.`);
  return wholeNumber(text);
}

export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

/** A flag that takes one of the keys of `choices`. */
export const choice = (usage: string, help: string, choices: object) =>
  new Option(usage, help).choices(Object.keys(choices));

export function previewFlags(command: Command, count: number): Command {
  return command
    .option('--timezone <zone>', 'an IANA zone, such as Europe/Berlin')
    .option('--from <time>', 'list the slots strictly after this ISO time (default: now)')
    .option('--count <n>', 'how many slots', slotCount, count);
}

export function pageFlags(command: Command, limit: number): Command {
  return command
    .option('-n, --limit <n>', 'show at most this many', wholeNumber, limit)
    .option('--offset <n>', 'leave out this many first', wholeNumber);
}

/** An empty value is most likely a variable that the shell did not have. */
function name(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give a name.');
  return text;
}

/** The flags that choose tasks. The keys of `states` are those that the command can act on. */
export function filterFlags(command: Command, states: object): Command {
  return command
    .addOption(choice('--state <state>', 'only tasks in it', states))
    .option('--handler <name>', 'only tasks for it', name)
    .addOption(
      new Option('--type <type>', 'only tasks of it').choices(TASK_TYPES).conflicts('handler'),
    )
    .option('--group <group>', 'only tasks in it', name);
}

/** Commander would keep the last of a repeated flag's values, and say nothing. */
export function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    if (!option.required || option.parseArg === repeated) continue;
    let isGiven = false;
    command.on(`option:${option.name()}`, () => {
      if (isGiven) command.error(`${option.long} takes one value, and is given more than once.`);
      isGiven = true;
    });
  }
  command.commands.forEach(refuseRepeats);
}
