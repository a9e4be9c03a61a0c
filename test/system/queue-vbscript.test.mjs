import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { cliSite, GREETED, GREETING, logAfterPickup } from '../cli/support.mjs';

const SCRIPT = 'For Each value In ScriptQ.JobArguments\nScriptQ.Echo value\nNext';

test('a VBScript document in the pickup folder runs after a visit, and log shows its lines', async (t) => {
  const site = cliSite(t);
  const env = Object.assign(site.env, {
    LC_ALL: 'C.UTF-8',
    WINEPREFIX: join(site.folder, 'prefix'),
    WINEDEBUG: '-all',
    // Otherwise a new prefix offers to download Mono and Gecko, and writes menu entries.
    WINEDLLOVERRIDES: 'mscoree=;mshtml=;winemenubuilder.exe=',
  });
  // With no language, a document is VBScript.
  const text = GREETING.toString('latin1')
    .replace('<language>JavaScript</language>', '')
    .replace(/(?<=CDATA\[).*(?=\]\]>)/, SCRIPT);
  try {
    execFileSync('wine', ['wineboot', '--init'], { env, stdio: 'ignore' });
    const options = `scriptHost: ['wine', 'cscript']`;
    assert.match(await logAfterPickup(site, Buffer.from(text, 'latin1'), options), GREETED);
  } finally {
    for (const flag of ['--kill', '--wait']) spawnSync('wineserver', [flag], { env });
  }
});
