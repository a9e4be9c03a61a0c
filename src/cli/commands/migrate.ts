import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { counted } from '../../format.js';
import type { Store } from '../../index.js';
import { migrate as copy, hasStore } from '../../tools.js';
import { type CommandContext, stateFolderOf } from '../context.js';
import { findSite, requireSite } from '../locate.js';
import { inFolder, type NamedStore, storeAt } from '../stores.js';
import { oneLine } from '../text.js';

type MigrateFlags = Partial<
  Record<'from' | 'to' | `${'from' | 'to'}${'Prefix' | 'Schema'}`, string>
>;

export async function migrate(context: CommandContext, flags: MigrateFlags): Promise<void> {
  if (flags.from === undefined && flags.to === undefined) {
    throw new Error('Say where to with --to: a folder, or a postgres:// or mysql:// URL.');
  }
  const root = findSite(context.siteFlags)?.folder ?? context.siteFlags.root ?? process.cwd();
  // Both are read before the process moves to the site's folder.
  const source = await storeAt(
    '--from',
    flags.from,
    { prefix: flags.fromPrefix, schema: flags.fromSchema },
    root,
  );
  const target = await storeAt(
    '--to',
    flags.to,
    { prefix: flags.toPrefix, schema: flags.toSchema },
    root,
  );
  const from = source ?? (await storeOfSite(context));
  const to = target ?? (await storeOfSite(context));
  if (from.folder !== null && !hasStore(from.folder)) {
    throw new Error(`There is no store in ${from.folder}. Nothing was changed.`);
  }

  const report = await copy(from.store, to.store);
  const spillDir = from.folder && join(from.folder, 'pickup');
  const names = spillDir && existsSync(spillDir) ? readdirSync(spillDir) : [];
  const left = names.filter((name) => name.endsWith('.xml')).length;
  const held = `${counted(report.jobs, 'job')}, ${counted(report.tasks, 'task')}, ${counted(report.runs, 'run')}`;
  const joined = `${counted(report.spilled, 'spilled task')} first joined the source’s queue.`;
  context.terminal.answer(report, [
    oneLine(`From: ${report.from}`),
    oneLine(`To: ${report.to}`),
    `Copied and checked: ${held}. ${report.spilled > 0 ? joined : 'The source is unchanged.'}`,
    target
      ? 'Now point the site’s store or stateDir option at the copy, and start the site.'
      : 'Now start the site.',
  ]);
  if (left > 0) {
    context.terminal.note(
      `${spillDir} still holds ${counted(left, 'job document')}. Set queue.pickupDir to that folder, so that the site takes them in.`,
    );
  }
  if (report.sourceMembers > 0) {
    context.terminal.note(
      'The source is still in use. Stop those processes now, or a slot can run from both stores.',
    );
  }
}

async function storeOfSite(context: CommandContext): Promise<NamedStore> {
  const cron = await context.loadCron(requireSite(context.siteFlags));
  const folder = stateFolderOf(cron);
  return folder === null ? { store: cron.options.store as Store, folder } : inFolder(folder);
}
