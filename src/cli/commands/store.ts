import { counted } from '../../format.js';
import { resolvePath } from '../../tools.js';
import type { CommandContext } from '../context.js';
import { oneLine } from '../text.js';

export async function takeOver(context: CommandContext, folder: string | undefined) {
  // It is resolved before the process moves to the site's folder.
  const named = folder && resolvePath(folder);
  const { cron } = await context.openSite();
  const report = await cron.takeOverStore(named);
  const { from, keptIn, jobs, tasks, runs } = report;
  const held = [counted(jobs, 'job'), counted(tasks, 'task'), counted(runs, 'run')].join(', ');
  const lines = [`Took over ${held} from ${from}.`, `Its files are kept in ${keptIn}.`];
  context.terminal.answer(report, lines.map(oneLine));
}

export async function dismiss(context: CommandContext, folder: string | undefined) {
  const named = folder && resolvePath(folder);
  const { cron } = await context.openSite();
  const dismissed = await cron.dismissStore(named);
  const lines = dismissed.map((dir) => oneLine(`Dismissed ${dir}. Its files stay as they are.`));
  context.terminal.answer({ dismissed }, lines);
}
