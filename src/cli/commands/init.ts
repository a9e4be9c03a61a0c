import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { upward } from '../../tools.js';
import type { CommandContext } from '../context.js';
import { CONFIG_NAMES } from '../locate.js';
import { CRONJOBS, config, handler, linesToAdd } from '../templates.js';
import { oneLine } from '../text.js';

interface Manifest {
  type?: string;
  dependencies?: Record<string, string>;
}

export function init({ terminal, siteFlags }: CommandContext): void {
  const folder = siteFlags.root ?? process.cwd();
  if (!existsSync(folder)) throw new Error(`--root: there is no folder ${folder}`);
  const { type, dependencies } = manifestAbove(folder);
  const isModule = type === 'module';
  const created: string[] = [];
  const kept: string[] = [];
  const write = (name: string, text: string) => {
    const path = join(folder, name);
    if (lstatSync(path, { throwIfNoEntry: false })) return void kept.push(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
    created.push(name);
  };

  const names = readdirSync(folder);
  const definitions = names.find((name) => /^cronjobs?\.xml$/i.test(name));
  if (definitions) kept.push(definitions);
  else {
    write('jobs/hello.js', handler(manifestAbove(join(folder, 'jobs')).type === 'module'));
    // A module of that name that was there before must not start to run every five minutes.
    if (created.length > 0) write('cronjobs.xml', CRONJOBS);
  }
  const configName = CONFIG_NAMES.find((name) => names.includes(name)) ?? 'visitcron.config.js';
  write(configName, config(isModule));

  const framework = dependencies?.koa && !dependencies.express ? 'koa' : 'express';
  const lines = linesToAdd(isModule, framework, configName);
  const trial = created.includes('cronjobs.xml') ? 'run hello' : 'check';
  terminal.answer({ folder, created, kept, lines }, [
    ...created.map((name) => `Created ${name}`),
    ...kept.map((name) => oneLine(`Kept ${name}, which was there already`)),
    '',
    'Add these lines to your app, before its routes:',
    '',
    ...lines.map((line) => line && `  ${line}`),
    '',
    oneLine(
      `If the host stops idle sites, add the beacon route and set keepAwake in ${configName}, so that long work finishes.`,
    ),
    `Then try "npx visitcron list" and "npx visitcron ${trial}".`,
  ]);
}

/** The package.json by which Node tells the kind of a .js file in this folder. */
function manifestAbove(folder: string): Manifest {
  const file = [...upward(folder)].map((above) => join(above, 'package.json')).find(existsSync);
  if (file === undefined) return {};
  try {
    return Object(JSON.parse(new TextDecoder().decode(readFileSync(file))));
  } catch {
    throw new Error(`${file} is not valid JSON. Fix it first, since it sets the module type.`);
  }
}
