import { join, relative } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const REAL_TIME = join(ROOT, 'src/model/real-time.ts');
const PROMISES = '\0real-time/promises';

/** Not the files that a site loads at its start, nor code that is sent to a child process as text. */
const ENGINE =
  /^src\/(?!cli\/|actions\/in-child\/|model\/real-time|routes\/(route|snippet)\.)\w+\//;
/** These compare the time with that of files. Elsewhere `Date` is the clock of schedules, and may be fake. */
const DATES_FILES = /^src\/(store\/file|queue|api\/former-stores)\/|^src\/runtime\/store-label/;
const GLOBALS = /\b((set|clear)(Timeout|Interval|Immediate)|queueMicrotask)\b/g;
const PROMISED = /^import \{(.*)\} from 'node:timers\/promises';$/m;

const pathOf = (id) => relative(ROOT, id).replaceAll('\\', '/');

/** A bundler plugin that gives the engine timers and clocks which a test runner cannot fake. */
export const realTime = () => ({
  name: 'real-time',
  resolveId: (name, importer) =>
    name === 'node:timers/promises' && ENGINE.test(pathOf(importer)) ? PROMISES : null,
  load: (id) =>
    id === PROMISES
      ? `export { promisedTimeout as setTimeout, promisedImmediate as setImmediate } from ${JSON.stringify(REAL_TIME)};`
      : null,
  transform(original, id) {
    if (!ENGINE.test(pathOf(id))) return null;
    let code = original
      .replaceAll('process.nextTick(', 'real$.nextTick(')
      .replaceAll('performance.now()', 'real$.performanceNow()');
    if (DATES_FILES.test(pathOf(id))) {
      code = code
        .replaceAll('Date.now()', 'real$.dateNow()')
        .replaceAll('new Date()', 'new Date(real$.dateNow())');
    }
    const imported =
      PROMISED.exec(code)?.[1]
        .split(',')
        .map((name) => name.trim()) ?? [];
    const used = new Set(code.replace(PROMISED, '').match(GLOBALS));
    const names = [...used].filter((name) => !imported.includes(name));
    if (code === original && names.length === 0) return null;
    const from = JSON.stringify(REAL_TIME);
    // At the end, so that no line moves and the source map holds.
    code += `import * as real$ from ${from}; import { ${names} } from ${from};`;
    return { code, map: null };
  },
});
