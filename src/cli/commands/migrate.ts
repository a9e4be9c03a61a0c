import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from '../../index.js';
import { migrate as copy, hasStore } from '../../tools.js';
import { findSite, requireSite } from '../locate.js';
import type { Call } from '../program.js';
import { folderOf, loadCron } from '../site.js';
import { inFolder, type NamedStore, storeAt } from '../stores.js';
import { counted, oneLine } from '../text.js';

interface MigrateFlags {
  from?: string;
  to?: string;
  fromPrefix?: string;
  toPrefix?: string;
}

export async function migrate(call: Call, flags: MigrateFlags): Promise<void> {
  if (flags.from === undefined && flags.to === undefined) {
    throw new Error('Say where to with --to: a folder, or a postgres:// or mysql:// URL.');
  }
  const root = findSite(call.place)?.folder ?? call.place.root ?? process.cwd();
  const named = (flag: string, text?: string, prefix?: string) => {
    if (text === undefined && prefix !== undefined)
      throw new Error(`${flag}-prefix needs ${flag}.`);
    return text === undefined ? null : storeAt({ flag, text, prefix }, root);
  };
  // Both are read before the process moves to the site's folder.
  const source = named('--from', flags.from, flags.fromPrefix);
  const target = named('--to', flags.to, flags.toPrefix);
  const from = source ?? (await sitesStore(call));
  const to = target ?? (await sitesStore(call));
  if (from.folder !== null && !hasStore(from.folder)) {
    throw new Error(`There is no store in ${from.folder}. Nothing was changed.`);
  }

  const report = await copy(from.store, to.store);
  const spillDir = from.folder && join(from.folder, 'pickup');
  const names = spillDir && existsSync(spillDir) ? readdirSync(spillDir) : [];
  const left = names.filter((name) => name.endsWith('.xml')).length;
  const held = [
    counted(report.jobs, 'job'),
    counted(report.tasks, 'task'),
    counted(report.runs, 'run'),
  ];
  const sourceNote =
    report.spilled > 0
      ? `${counted(report.spilled, 'spilled task')} first joined the source’s queue.`
      : 'The source is unchanged.';
  call.terminal.answer(report, () =>
    [
      `From: ${report.from}`,
      `To: ${report.to}`,
      `Copied and checked: ${held.join(', ')}. ${sourceNote}`,
      target
        ? 'Now point the site’s store or stateDir option at the copy, and start the site.'
        : 'Now start the site.',
    ].map(oneLine),
  );
  if (left > 0) {
    call.terminal.note(
      `${spillDir} still holds ${counted(left, 'job document')}. Set queue.pickupDir to that folder, so that the site takes them in.`,
    );
  }
  if (report.sourceMembers > 0) {
    call.terminal.note(
      'The source is still in use. Stop those processes now, or a slot can run from both stores.',
    );
  }
}

async function sitesStore(call: Call): Promise<NamedStore> {
  const cron = await loadCron(call, requireSite(call.place));
  const folder = folderOf(cron);
  return folder === null ? { store: cron.options.store as Store, folder } : inFolder(folder);
}
