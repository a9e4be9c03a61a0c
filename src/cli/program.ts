import { Command, Option } from 'commander';
import { version } from '../../package.json';
import { RUN_STATUSES, TASK_STATES } from '../format.js';
import * as alert from './commands/alert.js';
import { bundle } from './commands/bundle.js';
import * as failures from './commands/failures.js';
import { init } from './commands/init.js';
import { doctor, list } from './commands/inspect.js';
import * as jobs from './commands/jobs.js';
import { log } from './commands/log.js';
import { migrate } from './commands/migrate.js';
import { check, next } from './commands/preview.js';
import { add as addTasks } from './commands/queue-add.js';
import { change as changeTasks } from './commands/queue-change.js';
import * as queueList from './commands/queue-list.js';
import { run, work } from './commands/run.js';
import * as store from './commands/store.js';
import { CommandContext } from './context.js';
import { fieldFlags, JOB_FLAGS, TASK_FLAGS } from './field-flags.js';
import {
  choice,
  filterFlags,
  pageFlags,
  path,
  previewFlags,
  refuseRepeats,
  repeated,
  storeFolder,
} from './flags.js';
import { STDIN } from './task-file.js';
import type { Terminal } from './terminal.js';

type CommandFunction = (context: CommandContext, ...argumentsAndFlags: never[]) => unknown;

const examples = (...lines: string[]) =>
  `\nExamples:\n${lines.map((line) => `  visitcron ${line}`).join('\n')}`;

/** What follows the flags in a command's help, by the command's name. */
const EPILOGUES: Record<string, string> = {
  check: examples('check', 'check EXT.INI --timezone Europe/Berlin'),
  next: examples(`next '*/15 8-17 * * mon-fri'`, `next '{"every": "25m"}' --count 3`),
  log: examples('log backup --follow', 'log --failed --since 2027-02-01T06:00 --stack'),
  run: examples('run --due', 'run cleanup', 'run billing --slot 2027-02-01T06:00'),
  edit: examples(`edit cleanup --schedule '30 3 * * *' --retries 2`),
  schedule: `\nWith no --schedule it runs once, at the next trigger.\n${examples(
    `schedule warm --schedule '{"every": "10m"}' --url http://127.0.0.1:3000/`,
    `schedule backup --schedule @daily --command 'sh backup.sh' --capture '>>backup.log'`,
  )}`,
  add: examples(
    `queue add sendMail --args '{"to": "ada@example.com"}'`,
    'queue add --script report.js --arg 2027 --wait',
    'queue add sendMail --retries 3 --file mails.jsonl',
  ),
  migrate: `\nStop the site first. After an interruption, run it again.\n${examples('migrate --to postgres://app@localhost/site')}`,
};

export function buildProgram(terminal: Terminal): Command {
  const program = new Command('visitcron')
    .description(
      'Look at and control a site’s jobs and tasks. Run it in or below the site’s folder.',
    )
    .version(version)
    .option('--json', 'answer in JSON, also on failure')
    .option('--root <folder>', 'the site’s folder (default: search upward)', path)
    .option('--config <file>', 'the module whose default export is the site’s cron', path)
    .option('--state-dir <folder>', 'the file store’s folder, if no config names one', storeFolder)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  const context = new CommandContext(terminal, program.opts());
  function add(usage: string, summary: string, perform: CommandFunction, parent = program) {
    const command = parent.command(usage).description(summary);
    command.addHelpText('after', EPILOGUES[command.name()] ?? '');
    const act = async (given: unknown[]) => void (await perform(context, ...(given as never[])));
    return command.action((...given) => act(given).finally(() => context.close()));
  }

  program.commandsGroup('Set up:');
  add('init', 'write a first job and a config that fit the site’s framework', init);
  add('bundle', 'write the file that carries the jobs into a build', bundle).option(
    '--allow-secrets',
    'also carry lines that seem to hold a password or a token',
  );
  const checking = add('check [file]', 'check a definition file, or all of the site’s', check);
  previewFlags(checking, 3).option('--no-handlers', 'do not look for the jobs’ code');
  previewFlags(add('next <schedule>', 'list a schedule’s next slots', next), 5);

  program.commandsGroup('Look:');
  add('list [search]', 'list jobs, or those whose id or description has this text', list);
  pageFlags(add('log [job]', 'show runs with their output, newest first', log), 20)
    .addOption(choice('--status <status>', 'only runs that have it', RUN_STATUSES))
    .addOption(
      new Option('--failed', 'only failed, timed-out and interrupted runs').conflicts('status'),
    )
    .option('--since <time>', 'only runs that started at this ISO time or later')
    .option('--until <time>', 'only runs that started at this ISO time or earlier')
    .addOption(
      new Option('-f, --follow', 'go on printing new output and runs, until Ctrl-C').conflicts(
        'offset',
      ),
    )
    .option('--tasks', 'only runs of tasks')
    .option('--id <id>', 'only the attempts of this run or task')
    .option('--stack', 'show where each error was thrown')
    .option('--steps', 'also list each run’s latest steps');
  add('doctor', 'say what is wrong and what to do; exit 1 on an error', doctor);
  const alerts = program.command('alert').description('test the site’s alerts');
  add('test', 'send a test alert through each channel; exit 1 if one fails', alert.test, alerts);

  program.commandsGroup('Run:');
  const running = add('run [job]', 'run one job now, or with --due all that is due', run);
  running.option('--due', 'run every due slot and task, then exit');
  const slot = new Option('--slot <time>', 'run the job for this past slot, in the job’s zone');
  running.addOption(slot.conflicts('due'));
  const retrying = add(
    'retry <job>',
    'run a job’s failed slots again, oldest first',
    failures.retry,
  );
  retrying.option('--no-wait', 'only ask for it, and leave the runs to the site');
  const working = add('work', 'run what comes due, until Ctrl-C', work);
  working.option('-q, --quiet', 'list only runs that fail');

  program.commandsGroup('Change:');
  add('enable <job>', 'let a job run, from its next slot', jobs.change('enable'));
  add('disable <job>', 'keep a job from running', jobs.change('disable'));
  fieldFlags(add('edit <job>', 'override a job’s settings', jobs.edit), JOB_FLAGS);
  add('reset <job>', 'drop a job’s edits and its toggle', jobs.change('reset'));
  fieldFlags(
    add('schedule [id]', 'make a job that is kept in the store', jobs.schedule),
    JOB_FLAGS,
  );
  add('remove <job>', 'remove a job that "schedule" made', jobs.change('remove'));
  const cancelling = add(
    'cancel <job>',
    'abort a job’s present run, and drop its retries',
    jobs.cancel,
  );
  cancelling.option('--id <id>', 'only if it is this run');
  add('dismiss <job>', 'accept a job’s failures, and give up its failed slots', failures.dismiss);
  add('pause', 'start nothing, in any process, until "resume"', jobs.pause);
  add('resume', 'end a pause', jobs.resume);

  program.commandsGroup('Queue and store:');
  const tasks = program
    .command('queue')
    .description('list, count, show, add, retry or cancel tasks');
  const listing = add('list', 'list tasks in the order added', queueList.list, tasks);
  filterFlags(pageFlags(listing, 100), TASK_STATES);
  add('summary', 'count tasks by handler and state, with limits', queueList.summary, tasks);
  add('show <task>', 'show a task with its arguments and last error', queueList.show, tasks);
  const arg = new Option('--arg <text>', 'one of an array of arguments; repeatable');
  arg.argParser(repeated).conflicts('args').helpGroup('Task:');
  const file = new Option('--file <file>', 'add all tasks of this JSON file or none; - is stdin');
  file.argParser((text) => (text === STDIN ? text : path(text)));
  file.conflicts(['id', 'wait']).helpGroup('Task:');
  const adding = add('add [handler]', 'add a task, or many from a file', addTasks, tasks);
  fieldFlags(adding, TASK_FLAGS).addOption(arg).addOption(file);
  const all = (help: string) =>
    new Option('--all', help).conflicts(['state', 'handler', 'type', 'group']);
  const [retry, cancel] = [changeTasks('retryTask'), changeTasks('cancelTask')];
  const { failed, waiting } = TASK_STATES;
  filterFlags(
    add('retry [task]', 'queue failed tasks again, or make delayed ones due', retry, tasks),
    { failed, waiting },
  ).addOption(all('every failed task'));
  filterFlags(
    add('cancel [task]', 'remove tasks, and abort those that are running', cancel, tasks),
    TASK_STATES,
  ).addOption(all('every task, in any state'));
  const former = program.command('store').description('take over or dismiss a former store');
  add(
    'take-over [folder]',
    'add its jobs, tasks and history to the site’s',
    store.takeOver,
    former,
  );
  add('dismiss [folder]', 'stop reporting it, and leave its files', store.dismiss, former);
  const anyStore = 'a folder, or a postgres:// or mysql:// URL';
  add('migrate', 'copy all state to another store, and check the copy', migrate)
    .option('--from <store>', `${anyStore} (default: the site’s store)`)
    .option('--to <store>', 'the same (default: the site’s store)')
    .option('--from-prefix <prefix>', 'of the source’s tables (default: visitcron_)')
    .option('--to-prefix <prefix>', 'of the target’s tables (default: visitcron_)')
    .option('--from-schema <schema>', 'of the source’s tables (default: the connection’s)')
    .option('--to-schema <schema>', 'of the target’s tables (default: the connection’s)');
  program.commandsGroup('Help:').helpCommand('help [command]', 'show a command’s flags');
  refuseRepeats(program);
  return program;
}
