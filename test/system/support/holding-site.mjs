// A site that triggers five times a second. Its handler says that it has started, and never ends.
import { createCron } from '../../../dist/index.js';

const { root, stateDir } = JSON.parse(process.argv[2]);
const hold = ({ attempt }) => new Promise(() => console.log(`attempt ${attempt}`));
const cron = createCron({ root, stateDir, handlers: { hold }, logger: { warn() {}, error() {} } });
await cron.enqueue({ handler: 'hold', id: 'only' });
console.log('ready');
setInterval(() => cron.runDue(), 200);
