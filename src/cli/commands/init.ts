import { existsSync } from 'node:fs';
import type { CommandContext } from '../context.js';
import { BUNDLE_COMMAND } from '../setup/build-script.js';
import { Project } from '../setup/project.js';
import { type ManualEdit, Scaffold } from '../setup/scaffold.js';
import { PASSWORD_VARIABLE } from '../setup/stacks.js';
import { oneLine } from '../text.js';

export async function init({ terminal, siteFlags }: CommandContext): Promise<void> {
  const folder = siteFlags.root ?? process.cwd();
  if (!existsSync(folder)) throw new Error(`--root: there is no folder ${folder}`);
  const scaffold = new Scaffold(new Project(folder));
  await scaffold.run();

  const { stack, isTypeScript, created, kept, changed, manualEdits, configFile } = scaffold;
  const lines = manualEdits.flatMap((edit) => edit.lines);
  const trial = created.includes('cronjobs.xml') ? 'run hello' : 'check';
  const text = [
    `Setting up for ${stack.name}, in ${isTypeScript ? 'TypeScript' : 'JavaScript'}.`,
    ...created.map((name) => `Created ${name}`),
    ...changed.map((name) => `Changed ${name}: the build now starts with "${BUNDLE_COMMAND}"`),
    ...kept.map((name) => oneLine(`Kept ${name}, which was there already`)),
    ...manualEdits.flatMap(editLines),
    '',
    `The admin page is at /cron. It opens once ${PASSWORD_VARIABLE} is set, for the user "admin".`,
    ...scaffold.advice,
    oneLine(
      `If the host stops idle sites, add the beacon route and set keepAwake in ${configFile}, so that long work finishes.`,
    ),
    `Then try "npx visitcron list" and "npx visitcron ${trial}".`,
  ];
  terminal.answer({ folder, stack: stack.name, created, changed, kept, lines }, text);
}

function editLines({ file, lines }: ManualEdit): string[] {
  const heading = file
    ? oneLine(`Work these lines into ${file}, unless it has them:`)
    : 'Add these lines to your app, before its routes:';
  return ['', heading, '', ...lines.map((line) => line && `  ${line}`)];
}
