// What `visitcron init` writes and prints, for a package of ES modules or of CommonJS.

export const CRONJOBS = `<?xml version="1.0" encoding="UTF-8"?>
<data>
  <import>
    <cronjob name="hello">
      <classpath>jobs/hello.js</classpath>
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

const importing = (isModule: boolean, what: string, from: string) =>
  isModule ? `import ${what} from '${from}';` : `const ${what} = require('${from}');`;

const exporting = (isModule: boolean) => (isModule ? 'export default' : 'module.exports =');

export const handler = (isModule: boolean) =>
  `${exporting(isModule)} async function hello({ scheduledAt, log }) {
  log('Hello for', scheduledAt);
}${isModule ? '' : ';'}
`;

export const config = (isModule: boolean) =>
  `${importing(isModule, '{ createCron }', 'visitcron')}

// The site and the visitcron command both load this file, so start no server here.
${exporting(isModule)} createCron({
  root: ${isModule ? 'import.meta.dirname' : '__dirname'},
  // Functions by name, for tasks and for jobs that need the site's own objects.
  handlers: {},
  // If the host stops idle sites, the address of the beacon route lets long work finish.
  // keepAwake: 'https://example.com/beacon',
});
`;

export const linesToAdd = (isModule: boolean, framework: string, configName: string) => [
  importing(isModule, '{ middleware }', `visitcron/${framework}`),
  importing(isModule, 'cron', `./${configName}`),
  '',
  'app.use(middleware(cron));',
];
