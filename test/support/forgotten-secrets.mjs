/** Adds jobs, and forgets or replaces each secret that starts with `gone-`. `kept-password` stays. */
export async function forgetSecrets(cron, origin) {
  const schedule = '@yearly';
  const login = (password) => ({ username: 'me', password });
  const request = { auth: login('gone-first'), headers: { key: 'gone-key' }, body: 'gone-body' };
  await cron.schedule({ id: 'request', schedule, url: origin, ...request });
  await cron.runNow('request');
  await cron.edit('request', { auth: login('gone-second') });
  await cron.edit('request', { auth: login('kept-password'), headers: null, body: null });
  await cron.schedule({ id: 'address', schedule, url: `${origin}/?token=gone-token` });
  await cron.edit('address', { url: origin });
  await cron.schedule({ id: 'command', schedule, command: 'true', env: { KEY: 'gone-variable' } });
  await cron.edit('command', { env: null });
}
