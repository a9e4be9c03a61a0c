import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchSite } from '../support/site.mjs';

export const LATER = new Date('2999-01-01');

/** Adds to a scratch site the means to keep several sites in it, with their stores in one home. */
export function scratchHost(t, site = scratchSite(t)) {
  const before = process.env.XDG_STATE_HOME;
  process.env.XDG_STATE_HOME = join(site.folder, 'home');
  t.after(() => {
    if (before === undefined) delete process.env.XDG_STATE_HOME;
    else process.env.XDG_STATE_HOME = before;
  });
  const path = (name) => join(site.root, name);
  const open = (folder, options) =>
    site.start({ root: path(folder), stateDir: undefined, handlers: { mail() {} }, ...options });
  /** Runs `work` in a process of the site, which then ends. */
  async function once(folder, work, options) {
    const cron = open(folder, options);
    const result = await work(cron);
    await cron.close();
    return result;
  }
  return Object.assign(site, {
    path,
    open,
    once,
    /** Writes a package of this name, or with null a folder that is no package. */
    deploy(folder, name = 'shop', files = {}) {
      mkdirSync(path(folder), { recursive: true });
      if (name !== null) site.write(`${folder}/package.json`, JSON.stringify({ name }));
      for (const [file, text] of Object.entries(files)) site.write(`${folder}/${file}`, text);
      return folder;
    },
    link(folder, name = 'current') {
      mkdirSync(dirname(path(name)), { recursive: true });
      rmSync(path(name), { force: true });
      symlinkSync(path(folder), path(name), 'junction');
    },
    remove: (folder) => rmSync(path(folder), { recursive: true }),
    storeOf: (folder, options) =>
      once(folder, async (cron) => (await cron.status()).store, options),
    /** Leaves a waiting task in the site's store. */
    leaveTask: (folder, id = 'left') =>
      once(folder, (cron) => cron.enqueue({ handler: 'mail', id, runAt: LATER })),
    problemsOf: (folder, options) =>
      once(folder, async (cron) => (await cron.health()).problems, options),
  });
}

export const taskIds = async (cron) => (await cron.tasks()).map(({ id }) => id);
