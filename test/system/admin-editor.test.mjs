import assert from 'node:assert/strict';
import { echoServer } from '../support/echo-server.mjs';
import { eventually, HOUR, notingJob } from '../support/site.mjs';
import { onEachHost, onOneHost } from './support/admin-hosts.mjs';
import { checkPage } from './support/browser.mjs';

const handlers = { tidy() {}, fail: () => Promise.reject(new Error('It broke')) };
const NO_SCRIPT = { javaScriptEnabled: false };
const MORE = 'Method, credentials, headers and body';

/** Opens a form with all that is folded away in view. */
async function openForm(tab, name) {
  await tab.go(name);
  for (const summary of await tab.page.locator('details:not([open]) summary').all()) {
    if (await summary.isVisible()) await summary.click();
  }
}

/** The error must be in view, have the focus, and be tied to the field with this label. */
async function assertRefused({ page, field }, label, words) {
  const alert = page.locator('#refusal:focus[role=alert]');
  assert.match(await alert.innerText(), words);
  assert.equal(await page.getByRole('alert').count(), 1);
  const control = page.locator('[aria-invalid=true][aria-describedby~=refusal]');
  assert.ok(await field(label).and(control).isVisible(), `${label} is not marked`);
  await eventually(async () => {
    const { y, height } = await alert.boundingBox();
    return y >= 0 && y + height <= page.viewportSize().height;
  });
}

async function assertHolds({ field }, values) {
  for (const [label, value] of Object.entries(values)) {
    assert.equal(await field(label).inputValue(), value, label);
  }
}

/** Chromium joins two quick clicks unless the first request is out, so the second waits for that. */
async function doubleClick({ page }, name) {
  const button = page.getByRole('button', { name, exact: true });
  await button.scrollIntoViewIfNeeded();
  const { x, y } = await button.boundingBox();
  let posts = 0;
  const session = await page.context().newCDPSession(page);
  await session.send('Network.enable');
  const slow = { offline: false, latency: 700, downloadThroughput: -1, uploadThroughput: -1 };
  await session.send('Network.emulateNetworkConditions', slow);
  session.on('Network.requestWillBeSent', ({ request }) => {
    if (request.method === 'POST') posts++;
  });
  const loaded = page.waitForEvent('load');
  await page.mouse.click(x + 9, y + 9);
  await eventually(() => posts === 1);
  await page.mouse.click(x + 9, y + 9, { delay: 100 });
  await loaded;
  await session.detach();
  assert.equal(posts, 2);
}

onEachHost('an edit keeps each secret that the owner left alone', async (t, site) => {
  const [server, other] = [await echoServer(t), await echoServer(t)];
  const cron = site.start();
  await cron.schedule({
    id: 'ping',
    schedule: '@yearly',
    url: `${server.origin}/?postcode=10115&token=hush1`,
    auth: { username: 'me', password: 'hush2' },
    headers: { 'X-One': 'hush3', 'X.Two': 'hush4' },
    body: 'hush5',
  });
  const tab = await site.visit(cron, {}, NO_SCRIPT);
  const save = async (values, ...boxes) => {
    await openForm(tab, 'edit&id=ping');
    assert.doesNotMatch(await tab.page.content(), /hush/);
    await tab.fill(values);
    for (const box of boxes) await tab.field(box).check();
    await tab.press('Save');
  };
  const sent = async (to = server) => {
    await cron.runNow('ping');
    const { url, login, headers, body } = to.last;
    return [url, login, headers['x-one'], headers['x.two'], headers['x-new'], body].join(' ');
  };
  await tab.go('edit&id=ping');
  await assertHolds(tab, { URL: `${server.origin}/?postcode=10115&token=***` });
  await save({ 'User name': 'you', URL: `${server.origin}/?postcode=99&token=***` });
  assert.equal(await sent(), '/?postcode=99&token=hush1 you:hush2 hush3 hush4  hush5');
  await save({ Password: 'hush6', Headers: 'X-New: hush7' });
  assert.equal(await sent(), '/?postcode=99&token=hush1 you:hush6 hush3 hush4 hush7 hush5');
  await save({ Headers: 'x-one: hush8' }, 'Forget the header X.Two', 'Forget the body');
  assert.equal(await sent(), '/?postcode=99&token=hush1 you:hush6 hush8  hush7 ');

  await save({ URL: `${server.origin}/?key=***` });
  await assertRefused(tab, 'URL', /no saved value can take its place/);
  await save({ URL: other.origin });
  await assertRefused(
    tab,
    'URL',
    /another server.*password, the header X-New and the header x-one/,
  );
  await tab.field('Forget all of these').check();
  await tab.press('Save');
  assert.equal((await sent(other)).trim(), '/');
});

onEachHost('another kind of action forgets no secret without asking', async (_t, site) => {
  const cron = site.start({ handlers });
  const tab = await site.visit(cron, { allowCode: true });
  const auth = { username: 'me', password: 'hush' };
  for (const [id, action, secret] of [
    ['login', { url: 'http://127.0.0.1/unused', auth }, 'the user name and password'],
    ['token', { url: 'http://127.0.0.1/unused?token=hush' }, 'the secrets in the URL'],
    ['env', { command: ['true'], env: { KEY: 'hush' } }, 'the variable KEY'],
    ['none', { url: 'http://127.0.0.1/unused' }, null],
  ]) {
    await cron.schedule({ id, schedule: '@yearly', ...action });
    await tab.go(`edit&id=${id}`);
    await tab.choose('Call a handler');
    await tab.press('Save');
    if (secret) {
      await assertRefused(tab, 'Kind of action', new RegExp(`would forget ${secret}`));
      assert.equal((await cron.job(id)).declared, null);
      await tab.field(`Forget ${secret} for good`).check();
      await tab.press('Save');
    }
    assert.equal((await cron.job(id)).action.type, 'handler');
  }
});

onEachHost('a command keeps its variables and folder through any edit', async (_t, site) => {
  const print = 'const { A, B, C } = process.env; console.log(A, B, C, ...process.argv.slice(2))';
  site.write('sub/print.cjs', print);
  const cron = site.start();
  const command = [process.execPath, 'print.cjs'];
  const env = { A: 'hush1', B: 'hush2' };
  await cron.schedule({ id: 'a', schedule: '@yearly', command, cwd: 'sub', env });
  const plain = await site.visit(cron);
  const coder = await site.visit(cron, { allowCode: true });
  for (const [tab, values, box, output] of [
    [plain, { Description: 'Prints' }, null, 'hush1 hush2 undefined'],
    [coder, { Environment: 'C=x=y' }, 'Forget the variable B', 'hush1 undefined x=y'],
    [coder, { 'Command line': `${command.join(' ')} more` }, null, 'hush1 undefined x=y more'],
  ]) {
    await tab.go('edit&id=a');
    assert.doesNotMatch(await tab.page.content(), /hush/);
    await tab.fill(values);
    if (box) await tab.field(box).check();
    await tab.press('Save');
    await tab.sees('The job was saved');
    assert.equal((await cron.runNow('a')).output.trim(), output);
  }
  await checkPage(coder.page, 'edit&id=a');

  // Without allowCode the owner is told why a reset is not offered.
  await plain.go('job&id=a');
  await plain.follow('Reset a');
  await plain.sees('allowCode');
  assert.equal(await plain.field('Yes, reset a').count(), 0);
});

onEachHost('a job keeps its arguments and description, however odd or long', async (_t, site) => {
  const cron = site.start({ handlers });
  const tab = await site.visit(cron);
  const ids = Array.from({ length: 4000 }, (_, n) => `id-${n}`);
  for (const [id, args, description] of [
    ['odd', { text: ' <a>\r\n\u202e ', none: null, large: 1e21 }, 'Two\nlines'],
    ['falsy', 0, ''],
    ['long', { ids }, 'é'.repeat(20_000)],
  ]) {
    await cron.schedule({ id, handler: 'fail', schedule: '@yearly', args, description });
    await tab.go(`edit&id=${id}`);
    assert.equal(await tab.page.getByText('too long to show').count(), id === 'long' ? 2 : 0);
    await tab.field('Handler').selectOption('tidy');
    await tab.press('Save');
    const job = await cron.job(id);
    assert.deepEqual([job.action.handler, job.args, job.description], ['tidy', args, description]);
  }
  await tab.go('edit&id=long');
  await tab.fill({ Arguments: '[1]' });
  await tab.press('Save');
  assert.deepEqual((await cron.job('long')).args, [1]);
});

for (const [how, settings] of Object.entries({ with: {}, without: NO_SCRIPT })) {
  onEachHost(`all that was typed outlasts a refusal and Back, ${how} scripts`, async (t, site) => {
    const server = await echoServer(t);
    const cron = site.start({ handlers });
    const tab = await site.visit(cron, {}, settings);
    const { page } = tab;
    await tab.go('add');
    await tab.choose('Load a URL');
    await tab.choose('Cron');
    await page.getByText(MORE).click();
    const typed = {
      Name: 'ping',
      URL: `${server.origin}/?token=t`,
      'User name': 'me',
      Headers: 'X-Key: k',
      Body: '\n<b>\n',
      'Cron expression': '61 7 * * *',
    };
    await tab.fill({ ...typed, Password: 'p"w' });
    await tab.follow('Jobs');
    await page.goBack();
    await eventually(async () => (await tab.field('Name').inputValue()) === 'ping');
    await assertHolds(tab, typed);
    if (settings !== NO_SCRIPT) await tab.sees('Invalid minute');

    // A browser never brings a password back, so the form must not be saved without it.
    await tab.press('Add job');
    await assertRefused(tab, 'Password', /Give the password/);
    await tab.fill({ Password: 'p"w' });
    await tab.press('Add job');
    await assertRefused(tab, 'Cron expression', /^Cron expression:\s+Invalid minute "61"/);
    await tab.fill({ 'Cron expression': '1 7 * * *' });
    if (settings === NO_SCRIPT) await tab.press('Preview');
    await tab.sees('07:01');

    await page.locator('.editor [name=token]').evaluate((token) => {
      token.value = token.value.replace(/^\d+/, '1');
    });
    await tab.press('Add job');
    await tab.sees('This form had expired');
    assert.deepEqual(await cron.jobs(), []);
    await tab.press('Add job');
    await cron.runNow('ping');
    const { url, login, headers, body } = server.last;
    assert.deepEqual([url, login, headers['x-key'], body], ['/?token=t', 'me:p"w', 'k', '\n<b>\n']);
  });
}

onEachHost('no job is lost to a time that has passed, or to a failure', async (_t, site) => {
  const cron = site.start({ handlers });
  await cron.schedule({ id: 'daily', handler: 'tidy', schedule: { every: '1d' } });
  const schedule = { at: new Date(site.now + HOUR) };
  await cron.schedule({ id: 'off', handler: 'tidy', schedule, enabled: false });
  await cron.schedule({ id: 'broken', handler: 'fail', schedule });
  await site.runAt(site.now + 2 * HOUR, cron);
  const tab = await site.visit(cron);
  for (const [form, button] of [
    ['add', 'Add job'],
    ['edit&id=daily', 'Save'],
  ]) {
    await openForm(tab, form);
    await tab.fill({ 'End date': '2020-01-01' });
    await tab.press(button);
    await assertRefused(tab, 'End date', /has passed/);
  }
  await tab.choose('Once');
  await tab.fill({ Date: '2020-01-01' });
  await tab.press('Save');
  await assertRefused(tab, 'Date', /has passed/);

  await tab.go('job&id=off');
  await tab.press('Enable off');
  await tab.sees('its last slot has passed');
  await tab.go('edit&id=broken');
  await tab.field('Handler').selectOption('tidy');
  await tab.press('Save');
  await tab.sees('The job was saved');
  await cron.runDue();
  assert.deepEqual((await cron.jobs()).map(({ id }) => id).sort(), ['broken', 'daily', 'off']);

  await tab.go('edit&id=daily');
  await tab.fill({ Description: 'Typed with care' });
  await cron.remove('daily');
  await tab.press('Save');
  await tab.press('Add job');
  assert.equal((await cron.job('daily')).description, 'Typed with care');
});

onEachHost('Reset shows what it will change, and asks', async (t, site) => {
  const server = await echoServer(t);
  const cron = site.start();
  const auth = { username: 'me', password: 'hush' };
  await cron.schedule({ id: 'ping', schedule: '@yearly', url: `${server.origin}/old`, auth });
  await cron.edit('ping', { url: `${server.origin}/new`, auth: null, retries: 2 });
  await cron.disable('ping');
  const tab = await site.visit(cron);
  await tab.go('reset&id=ping');
  const rows = await tab.page.locator('tbody tr').allInnerTexts();
  assert.deepEqual(
    rows.map((row) => row.split('\t')),
    [
      ['Enabled', 'No', 'Yes'],
      ['Retries', '2', '0'],
      ['What it does', `GET ${server.origin}/new`, `GET ${server.origin}/old`],
    ],
  );
  await tab.sees('A reset enables it');
  await checkPage(tab.page);

  await cron.edit('ping', { priority: 'high' });
  await tab.press('Yes, reset ping');
  await tab.sees('has changed meanwhile');
  assert.equal(await tab.rows(), 4);
  await tab.press('Yes, reset ping');
  assert.equal((await cron.job('ping')).declared, null);
  await cron.runNow('ping');
  assert.deepEqual([server.last.url, server.last.login], ['/old', null]);
});

onEachHost(
  'a double click acts once, and its notice does not outlive a reload',
  async (_t, site) => {
    const cron = site.start({ handlers });
    const tab = await site.visit(cron);
    await tab.go('add');
    await tab.field('Handler').selectOption('tidy');
    await doubleClick(tab, 'Add job');
    await tab.sees('The job was added. This form was sent more than once');
    const [job, ...others] = await cron.jobs();
    assert.deepEqual([await tab.page.locator('h1').innerText(), others], [job.id, []]);
    await tab.page.reload();
    assert.doesNotMatch(await tab.text(), /was added/);

    await doubleClick(tab, `Run now ${job.id}`);
    await tab.sees('sent more than once');
    await cron.runDue();
    assert.equal((await cron.runs()).length, 1);

    await tab.go('submit');
    await tab.fill({ 'Wait first': '1h' });
    await doubleClick(tab, 'Submit task');
    await tab.sees('The task was submitted');
    assert.equal((await cron.tasks()).length, 1);
    await tab.page.goBack();
    await eventually(async () => (await tab.field('Wait first').inputValue()) === '1h');
    await tab.press('Submit task');
    assert.equal((await cron.tasks()).length, 2);
  },
);

onOneHost('a schedule leaves nothing to the moment of saving', async (_t, site) => {
  const cron = site.start({ handlers });
  const tab = await site.visit(cron, {}, NO_SCRIPT);
  await tab.go('add');
  for (const [kind, values, label, words] of [
    ['Daily', { Time: '' }, 'Time', /Give the time of day/],
    ['Weekly', { Time: '08:00' }, 'Mon', /Tick at least one weekday/],
    ['Monthly', {}, 'Day', /Choose the day/],
    ['Yearly', {}, 'Month', /Choose the month/],
    ['RRULE', { Rule: 'FREQ=WEEKLY;BYHOUR=8' }, 'Rule', /on which days/],
    ['RRULE', { Rule: 'FREQ=DAILY' }, 'Rule', /at which hour/],
    ['Once', { Date: '2026-02-30' }, 'Date', /a real date/],
    ['Once', { Date: '2026-02-14', 'Time of day': '07:' }, 'Time of day', /from 00:00 to 23:59/],
    ['Daily', { Time: '07:' }, 'Time', /HH:MM/],
  ]) {
    await tab.choose(kind);
    await tab.fill(values);
    await tab.press('Add job');
    await assertRefused(tab, label, words);
  }
  // Two half-typed times are now hidden.
  await tab.choose('Cron');
  await tab.fill({ 'Cron expression': '@daily', Name: 'a', Arguments: '{"n": 1}' });
  await tab.press('Add job');
  assert.deepEqual((await cron.job('a')).args, { n: 1 });
});

onEachHost('a job that may not be disabled cannot be stopped by an edit', async (_t, site) => {
  const cron = site.start({ jobs: [notingJob('must', '@hourly', { canBeDisabled: false })] });
  const tab = await site.visit(cron);
  for (const [kind, values, label, words] of [
    ['Once', { Date: '2020-01-01' }, 'Date', /has passed/],
    ['Once', { Date: '2040-01-01' }, 'Date', /may not be disabled/],
    ['At intervals', { Every: '9999d' }, 'Every', /at least every 36 days/],
    ['Cron', { Timeout: '1ms' }, 'Timeout', /at least 1 minute/],
  ]) {
    await tab.go('edit&id=must');
    await tab.choose(kind);
    await tab.fill(values);
    await tab.press('Save');
    await assertRefused(tab, label, words);
  }
  assert.equal((await cron.job('must')).declared, null);
});

onOneHost("an error stands at its field, in the form's words", async (_t, site) => {
  const viewport = { width: 360, height: 640 };
  const tab = await site.visit(site.start({ handlers }), { allowCode: true }, { viewport });
  for (const [form, kinds, label, text, words] of [
    ['add', [], 'Wait before a retry', 'soon', /"soon" cannot be used: give a length of time/],
    ['add', [], 'Timeout', '0s', /It must be longer than 0/],
    ['add', [], 'Most slots to catch up', '0', /1 or more/],
    ['add', [], 'Name', 'n'.repeat(201), /at most 200 characters/],
    ['add', [], 'Time zone', 'Europe/Berln', /Berln/],
    ['add', [], 'Repeat every', '0', /from 1 to/],
    ['add', [], 'Arguments', '{a: 1}', /not valid JSON/],
    ['add', ['At intervals'], 'Every', '5', /no unit/],
    ['add', ['RRULE'], 'Rule', 'FREQ=OFTEN', /OFTEN/],
    ['add', ['Load a URL'], 'URL', 'example.test', /must start with http/],
    ['submit', ['Load a URL'], 'URL', 'http://127.0.0.1/?token=***', /Give the real value/],
    ['submit', ['Run a command'], 'Command line', ' ', /needed/],
    ['submit', [], 'Group', 'g'.repeat(201), /at most 200 characters/],
    ['submit', [], 'Wait first', 'a while', /give a length of time/],
  ]) {
    await tab.go(form);
    for (const kind of kinds) await tab.choose(kind);
    await tab.fill({ [label]: text });
    await tab.press(form === 'add' ? 'Add job' : 'Submit task');
    await assertRefused(tab, label, words);
    const said = await tab.page.getByRole('alert').innerText();
    assert.doesNotMatch(said, /event-|retryDelay|maxCatchUp|runAt|timezone|Job\b|Task\b/);
  }
  await checkPage(tab.page);
});

onEachHost('a task does not take the id of another without a word', async (_t, site) => {
  const cron = site.start({ handlers });
  await cron.enqueue({ id: 'a', handler: 'fail', args: 1, wait: true });
  const tab = await site.visit(cron);
  const submit = async (args) => {
    await tab.go('submit');
    await tab.fill({ Id: 'a', Arguments: args, 'Wait first': '1h' });
    await tab.press('Submit task');
  };
  await submit('2');
  await assertRefused(tab, 'Id', /A failed task has this id/);
  assert.equal((await cron.task('a')).args, 1);
  await tab.field('Replace the failed task "a"').check();
  await tab.press('Submit task');
  await tab.sees('in place of the failed one');
  await submit('3');
  await assertRefused(tab, 'Id', /in the queue already, so nothing was added/);
  await assertHolds(tab, { Arguments: '3' });
  assert.equal((await cron.task('a')).args, 2);
});

onEachHost('the preview promises a run at saving only if one follows', async (_t, site) => {
  const cron = site.start({ handlers });
  const tab = await site.visit(cron, {}, NO_SCRIPT);
  const cases = [
    [true, {}],
    [true, { 'Number of slots': '1' }],
    [true, {}, () => tab.field('Mon').check()],
    [false, {}, () => tab.field('Tue').check()],
    [false, { 'Only between': '12:00-18:00' }],
    [false, { 'Start date': '2026-02-01' }],
    [false, {}, (id) => cron.disable(id)],
    [false, {}, () => cron.pause()],
  ];
  for (const [n, [runs, values, prepare]] of cases.entries()) {
    const { id } = await cron.schedule({ id: `j${n}`, handler: 'tidy', schedule: '@yearly' });
    await tab.go(`edit&id=${id}`);
    await tab.choose('At intervals');
    await tab.page.getByText('Start and end').click();
    await tab.fill({ Every: '1h', ...values });
    await prepare?.(id);
    await tab.press('Preview');
    assert.equal(/runs once when saved/.test(await tab.text()), runs, id);
    await tab.press('Save');
    await tab.sees('The job was saved');
    await cron.runDue();
    assert.equal((await cron.runs({ jobId: id })).length, Number(runs), id);
  }
});

onOneHost('the preview tells of windows, and of other readings', async (_t, site) => {
  const tab = await site.visit(site.start({ handlers }));
  await tab.go('add');
  await tab.choose('At intervals');
  await tab.sees('first run comes one interval after it opens');
  await tab.fill({ Every: '1h', 'Only between': '14:00-18:00' });
  await tab.page.locator('#preview li').first().getByText('15:00').waitFor();
  await tab.choose('Cron');
  await tab.fill({ 'Cron expression': '0 0 12 ? * 2' });
  await tab.page.locator('#preview .note').getByText('Quartz').waitFor();
  await checkPage(tab.page);
});

onEachHost('a job that is set back by hand is no longer called overridden', async (_t, site) => {
  const cron = site.start({ jobs: [notingJob('a', '@daily')] });
  const tab = await site.visit(cron);
  for (const [retries, isOverridden] of [
    ['2', true],
    ['0', false],
  ]) {
    await tab.go('edit&id=a');
    await tab.fill({ Retries: retries });
    await tab.press('Save');
    assert.equal(/Overridden/.test(await tab.text()), isOverridden);
  }
});

onOneHost('a job is added, and its error is corrected, by keyboard alone', async (_t, site) => {
  const cron = site.start({ handlers });
  const { page, go, sees } = await site.visit(cron);
  const { keyboard } = page;
  const tabTo = async (name) => {
    const focused = page.locator(`[name=${name}]:focus`);
    for (let n = 0; n < 30 && (await focused.count()) === 0; n++) await keyboard.press('Tab');
  };
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await page.locator('main:focus').waitFor();
  await go('add');
  await tabTo('name');
  await keyboard.type('k');
  await tabTo('kind');
  await keyboard.press('ArrowRight');
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await page.locator('#refusal:focus').waitFor();
  await keyboard.press('Tab');
  await keyboard.press('Space');
  assert.equal(await page.locator('[aria-invalid]').count(), 0);
  await keyboard.press('Enter');
  await sees('The job was added');
  const { schedule } = await cron.job('k');
  assert.deepEqual(schedule, { repeat: 'weekly', time: '03:00', weekdays: ['mon'] });
});
