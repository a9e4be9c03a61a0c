// Alerts through a real sendmail program, msmtp, which delivers to an SMTP server on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { findSendmail } from '../../src/alerts/sendmail.ts';
import { scratchSite } from '../support/site.mjs';

async function smtpServer(t) {
  const smtp = { mails: [], refuses: false };
  const server = createServer((socket) => {
    const reply = (line) => socket.write(`${line}\r\n`);
    const mail = { to: [], lines: null };
    socket.on('error', () => {});
    reply('220 test');
    createInterface({ input: socket, crlfDelay: Infinity }).on('line', (line) => {
      if (mail.lines && line !== '.') return mail.lines.push(line.replace(/^\./, ''));
      if (mail.lines) smtp.mails.push({ ...mail });
      mail.lines = line === 'DATA' ? [] : null;
      const to = /^RCPT TO:<(.*)>/.exec(line)?.[1];
      if (to && smtp.refuses) return reply(`450 <${to}> is busy`);
      if (to) mail.to.push(to);
      reply({ DATA: '354 go on', QUIT: '221 bye' }[line] ?? '250 ok');
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  return Object.assign(smtp, { port: server.address().port });
}

/** A site whose job throws `error`, on a host whose sendmail knows only the test's server. */
async function mailingSite(t, id, error) {
  const [site, smtp] = [scratchSite(t), await smtpServer(t)];
  const link = join(site.folder, 'sendmail');
  fs.symlinkSync(fs.realpathSync('/usr/bin/msmtp'), link);
  const config = `account default\nhost 127.0.0.1\nport ${smtp.port}\nfrom site@host.test\n`;
  fs.writeFileSync(join(site.folder, '.msmtprc'), config, { mode: 0o600 });
  const { HOME, PATH } = process.env;
  Object.assign(process.env, { HOME: site.folder, PATH: site.folder + delimiter + PATH });
  t.after(() => Object.assign(process.env, { HOME, PATH }));
  assert.equal(findSendmail(), link);
  const cron = site.start({
    jobs: [{ id, schedule: '0 * * * *', run: () => Promise.reject(new Error(error)) }],
    alerts: { email: 'owner@shop.test, help@shop.test' },
  });
  return { site, smtp, cron };
}

/** What a mail program would show. */
function read({ lines }) {
  const gap = lines.indexOf('');
  const fields = lines.slice(0, gap).join('\n').replaceAll('\n ', ' ').split('\n');
  const headers = Object.fromEntries(fields.map((field) => /^(.*?): (.*)/.exec(field).slice(1)));
  const fromBase64 = (_, text) => Buffer.from(text, 'base64').toString();
  const escaped = lines
    .slice(gap + 1)
    .join('\n')
    .replaceAll('=\n', '');
  return {
    headers,
    subject: headers.Subject.replace(/=\?UTF-8\?B\?(.*?)\?= ?/g, fromBase64),
    body: decodeURIComponent(escaped.replaceAll('%', '=25').replaceAll('=', '%')),
  };
}

test('a failure is mailed to each address', async (t) => {
  const { site, smtp, cron } = await mailingSite(t, 'billing', 'no database');
  await cron.ready();
  await site.runAt('13:00', cron);
  assert.equal(smtp.mails.length, 1);
  assert.deepEqual(smtp.mails[0].to, ['owner@shop.test', 'help@shop.test']);
  const { headers, body } = read(smtp.mails[0]);
  assert.match(headers.Subject, /^\[site\] Job "billing" .*no database/);
  assert.equal(headers.From, 'site@host.test');
  assert.match(body, /no database/);
});

for (const id of ['Rechnungen für 東京 🧾', '=?UTF-8?B?b2s=?= $(id)']) {
  test(`the name ${id} and an error of several lines stay text`, async (t) => {
    const error = `no\r\nBcc: other@shop.test\n\n.\nafter the dot \n${'é='.repeat(300)}`;
    const { site, smtp, cron } = await mailingSite(t, id, error);
    await cron.ready();
    await site.runAt('13:00', cron);
    const [mail] = smtp.mails;
    const { headers, subject, body } = read(mail);
    assert.deepEqual(mail.to, ['owner@shop.test', 'help@shop.test']);
    assert.equal(headers.Bcc, undefined);
    assert.ok(subject.includes(`Job "${id}"`), subject);
    assert.ok(subject.includes('no Bcc: other@shop.test . after the dot'), subject);
    assert.ok(body.includes(error.replace('\r', '')), body);
    assert.deepEqual(
      mail.lines.filter((line) => !/^[ -~]{0,76}$/.test(line)),
      [],
    );
  });
}

test('a refused mail shows the reason without the address, and is sent later', async (t) => {
  const { site, smtp, cron } = await mailingSite(t, 'billing', 'no database');
  smtp.refuses = true;
  await cron.ready();
  await site.runAt('13:00', cron);
  const [{ error }] = await cron.runs();
  assert.match(error, /sendmail ended with code \d+.*450 <\*\*\*> is busy/s);
  assert.doesNotMatch(error + JSON.stringify(await cron.tasks()), /@shop\.test/);
  smtp.refuses = false;
  await site.runAt('13:05', cron);
  assert.equal(smtp.mails.length, 1);
});

test('a missing sendmail is said before any alert needs it', async (t) => {
  const { site, cron } = await mailingSite(t, 'billing', 'no database');
  // This hides the machine's own sendmail too, if it has one.
  const { accessSync } = fs;
  const hidden = t.mock.method(fs, 'accessSync', (path, mode) =>
    accessSync(String(path).replace(/sendmail$/, 'no-such-program'), mode),
  );
  syncBuiltinESMExports();
  t.after(() => {
    hidden.mock.restore();
    syncBuiltinESMExports();
  });
  assert.equal(findSendmail(), undefined);
  const missing = /no sendmail in PATH, \/usr\/sbin or \/usr\/lib/;
  assert.match((await cron.health()).problems[0].message, missing);
  await site.runAt('13:00', cron);
  assert.match((await cron.runs())[0].error, missing);
});
