// The app in which Passenger serves the admin pages of the browser tests. Each path is one test's
// site, whose plan is in the folder of that name above the app's own.
const fs = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { createCron } = require('visitcron');
const { admin } = require('visitcron/express');

const shared = (...names) => join(__dirname, '..', ...names);
const note = (line) => fs.appendFileSync(shared('notes'), `${process.pid} ${line}\n`);
const revive = (_, value) => (value === '(function)' ? () => {} : value);
const read = (path) => JSON.parse(fs.readFileSync(path, 'utf8'), revive);

function pageOf(name) {
  const plan = read(shared(name, 'plan.json'));
  let time;
  const now = () => {
    // The clock goes with its site when the test ends.
    if (fs.existsSync(plan.clock)) time = read(plan.clock);
    return time;
  };
  return admin(createCron({ ...plan.cron, now: plan.clock && now, execute: false }), plan.admin);
}

const pages = new Map();
note('boot');
process.on('exit', () => note('exit'));
createServer((request, response) => {
  const name = /\/(plan-\w+)/.exec(request.url)?.[1];
  if (!name) return response.writeHead(404).end();
  if (!pages.has(name)) pages.set(name, pageOf(name));
  response.setHeader('x-process', process.pid);
  pages.get(name)(request, response);
}).listen(0);
