import { Command, Option } from 'commander';
import { choice, collect, jobFlags, pageFlags, path, previewFlags, runFlags } from './flags.js';
import type { Place } from './locate.js';
import type { Terminal } from './terminal.js';

/** What every command is given first. Its arguments and its own flags follow. */
export interface Call {
  terminal: Terminal;
  place: Place;
}

type Action = (call: Call, ...rest: never[]) => unknown;

const preview = () => require('./commands/preview.js') as typeof import('./commands/preview.js');
const init = () => require('./commands/init.js') as typeof import('./commands/init.js');
const inspect = () => require('./commands/inspect.js') as typeof import('./commands/inspect.js');
const run = () => require('./commands/run.js') as typeof import('./commands/run.js');
const steer = () => require('./commands/steer.js') as typeof import('./commands/steer.js');
const queue = () => require('./commands/queue.js') as typeof import('./commands/queue.js');
const migrate = () => require('./commands/migrate.js') as typeof import('./commands/migrate.js');

const STATUSES = [
  'running',
  'succeeded',
  'failed',
  'timedOut',
  'interrupted',
  'cancelled',
  'skipped',
];

const examples = (...lines: string[]) =>
  `\nExamples:\n${lines.map((line) => `  visitcron ${line}`).join('\n')}`;

export function buildProgram(terminal: Terminal): Command {
  const program = new Command('visitcron')
    .description('Look at and steer a site’s jobs and tasks. Run it in or below the site’s folder.')
    .version((require('visitcron/package.json') as { version: string }).version)
    .option('--json', 'answer in JSON, also on failure')
    .option('--root <folder>', 'the site’s folder (default: search upward)', path)
    .option('--config <file>', 'the module whose default export is the site’s cron', path)
    .option('--state-dir <folder>', 'the file store’s folder, if no config names one', path)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  const add = (usage: string, summary: string, load: () => Action, parent = program) =>
    parent
      .command(usage)
      .description(summary)
      .action(async (...given) => {
        await load()({ terminal, place: program.opts() }, ...(given as never[]));
      });

  program.commandsGroup('Set up:');
  add('init', 'write a first cronjobs.xml, handler and config', () => init().init);
  previewFlags(
    add('check [file]', 'check a definition file, or all of the site’s', () => preview().check),
    3,
  )
    .option('--no-handlers', 'do not look for the jobs’ code')
    .addHelpText('after', examples('check', 'check EXT.INI --timezone Europe/Berlin'));
  previewFlags(
    add('next <schedule>', 'list a schedule’s next slots', () => preview().next),
    5,
  ).addHelpText(
    'after',
    examples(`next '*/15 8-17 * * mon-fri'`, `next '{"every": "25m"}' --count 3`),
  );

  program.commandsGroup('Look:');
  add(
    'list [search]',
    'list jobs, or those whose id or description has this text',
    () => inspect().list,
  );
  pageFlags(
    add('log [job]', 'show runs with their output, newest first', () => inspect().log),
    20,
  )
    .addOption(choice('--status <status>', 'only runs that have it', STATUSES))
    .option('--tasks', 'only runs of tasks')
    .option('--id <id>', 'only the attempts of this run or task');
  add('doctor', 'say what is wrong and what to do; exit 1 on an error', () => inspect().doctor);

  program.commandsGroup('Run:');
  add('run [job]', 'run one job now, or with --due all that is due', () => run().run)
    .option('--due', 'run every due slot and task, then exit')
    .addHelpText('after', examples('run --due', 'run cleanup'));
  add('work', 'run what comes due, until Ctrl-C', () => run().work).option(
    '-q, --quiet',
    'list only runs that fail',
  );

  program.commandsGroup('Steer:');
  add('enable <job>', 'let a job run, from its next slot', () => steer().enable);
  add('disable <job>', 'keep a job from running', () => steer().disable);
  jobFlags(add('edit <job>', 'override a job’s settings', () => steer().edit)).addHelpText(
    'after',
    examples(`edit cleanup --schedule '30 3 * * *' --retries 2`),
  );
  add('reset <job>', 'drop a job’s edits and its toggle', () => steer().reset);
  jobFlags(
    add('schedule [id]', 'make a job that is kept in the store', () => steer().schedule),
  ).addHelpText(
    'after',
    `\nWith no --schedule it runs once, at the next trigger.\n${examples(
      `schedule warm --schedule '{"every": "10m"}' --url http://127.0.0.1:3000/`,
      `schedule backup --schedule @daily --command 'sh backup.sh' --capture '>>backup.log'`,
    )}`,
  );
  add('remove <job>', 'remove a job that "schedule" made', () => steer().remove);
  add('cancel <job>', 'abort a job’s present run, and drop its retries', () => steer().cancel);
  add('pause', 'start nothing, in any process, until "resume"', () => steer().pause);
  add('resume', 'end a pause', () => steer().resume);

  program.commandsGroup('Queue and store:');
  const tasks = program.command('queue').description('list, add, retry or cancel tasks');
  pageFlags(
    add('list', 'list tasks in the order added', () => queue().list, tasks),
    100,
  ).addOption(
    choice('--state <state>', 'only tasks in it', ['waiting', 'running', 'failed', 'spilled']),
  );
  runFlags(
    add('add [handler]', 'add a task', () => queue().add, tasks)
      .option('--args <json>', 'its arguments, as any JSON value')
      .addOption(
        new Option('--arg <text>', 'one of an array of arguments; repeatable')
          .argParser(collect)
          .conflicts('args'),
      )
      .option('--id <id>', 'an id that is waiting or running is not added again')
      .option('--group <name>', 'tasks of a group run one at a time, in order')
      .option('--run-at <time>', 'an ISO time; with no offset it is in the site’s zone')
      .option('--wait', 'run due tasks here, and show this one’s result'),
  ).addHelpText(
    'after',
    examples(
      `queue add sendMail --args '{"to": "ada@example.com"}'`,
      'queue add --script report.js --arg 2027 --wait',
    ),
  );
  add(
    'retry <task>',
    'queue a failed task again, or make a delayed one due',
    () => queue().retry,
    tasks,
  );
  add('cancel <task>', 'remove a task, and abort it if it is running', () => queue().cancel, tasks);
  add('migrate', 'copy all state to another store, and check the copy', () => migrate().migrate)
    .option(
      '--from <store>',
      'a folder, or a postgres:// or mysql:// URL (default: the site’s store)',
    )
    .option('--to <store>', 'the same (default: the site’s store)')
    .option('--from-prefix <prefix>', 'of the source’s tables (default: visitcron_)')
    .option('--to-prefix <prefix>', 'of the target’s tables (default: visitcron_)')
    .addHelpText(
      'after',
      `\nStop the site first. After an interruption, run it again.\n${examples('migrate --to postgres://app@localhost/site')}`,
    );
  program.commandsGroup('Help:').helpCommand('help [command]', 'show a command’s flags');
  return program;
}
