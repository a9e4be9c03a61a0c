// What `visitcron init` writes and prints.
import { posix } from 'node:path';
import type { Snippet } from './stacks.js';
import type { Syntax } from './syntax.js';

export const cronjobs = (classpath: string) => `<?xml version="1.0" encoding="UTF-8"?>
<data>
  <import>
    <cronjob name="hello">
      <classpath>${classpath}</classpath>
      <description>Says hello every five minutes</description>
      <startminute>*/5</startminute>
      <starthour>*</starthour>
      <startdom>*</startdom>
      <startmonth>*</startmonth>
      <startdow>*</startdow>
      <!-- 0 runs only the latest missed slot, and 1 runs each of them. -->
      <execmultiple>0</execmultiple>
      <canbeedited>1</canbeedited>
      <canbedisabled>1</canbedisabled>
    </cronjob>
  </import>
</data>
`;

export function handler(syntax: Syntax, isTypeScript: boolean): string {
  const types = isTypeScript ? "import type { RunContext } from 'visitcron';\n\n" : '';
  const parameter = `{ scheduledAt, log }${isTypeScript ? ': RunContext' : ''}`;
  return `${types}${syntax.exporting} async function hello(${parameter}) {
  log('Hello for', scheduledAt);
}${syntax.isModule ? '' : ';'}
`;
}

/** `bundle` is the specifier of the site's bundle, if it has one. */
export function config(syntax: Syntax, bundle: string | null): string {
  const imports = [syntax.importing('{ createCron }', 'visitcron')];
  if (bundle) imports.push(syntax.importing('bundle', bundle));
  const place = bundle
    ? "// It carries cronjobs.xml and the jobs' modules into the build.\n  bundle,"
    : `root: ${syntax.isModule ? 'import.meta.dirname' : '__dirname'},`;
  return `${imports.join('\n')}

// The site and the visitcron command both load this file, so start no server here.
${syntax.exporting} createCron({
  ${place}
  // Functions by name, for tasks and for jobs that need the site's own objects.
  handlers: {},
  // If the host stops idle sites, the address of the beacon route lets long work finish.
  // keepAwake: 'https://example.com/beacon',
});
`;
}

/** The snippet with its imports, for a file in `folder`. */
export function linesOf(snippet: Snippet, syntax: Syntax, folder: string, configFile: string) {
  const types = Object.entries(/ts$/.test(posix.extname(configFile)) ? (snippet.types ?? {}) : {});
  return [
    ...types.map(([from, what]) => syntax.importing(`type ${what}`, from)),
    ...Object.entries(snippet.imports).map(([from, what]) => syntax.importing(what, from)),
    syntax.importing('cron', syntax.specifier(folder, configFile)),
    '',
    ...snippet.lines,
  ];
}
