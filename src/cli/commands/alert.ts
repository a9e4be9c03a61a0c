import type { CommandContext } from '../context.js';
import { table } from '../table.js';

export async function test(context: CommandContext) {
  const { cron } = await context.openSite();
  const results = await cron.testAlert();
  const rows = results.map(({ channel, ok, error }) => ({
    cells: [channel, ok ? 'sent' : 'failed'],
    notes: [error],
  }));
  if (results.some(({ ok }) => !ok)) context.terminal.exitCode = 1;
  context.terminal.answer(results, table(['CHANNEL', 'RESULT'], rows, ''));
}
