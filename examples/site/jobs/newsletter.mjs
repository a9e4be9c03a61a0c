import { setTimeout } from 'node:timers/promises';

const MEMBERS = 200;

// Stands in for a mail server that takes its time.
const send = (_member, _text) => setTimeout(200);

// Stop or kill the site while this runs. After the next visit it goes on with the next member.
export default async function newsletter({ context, step, sleep, progress, log }) {
  const text = await step('write', () => `The guestbook has ${context.entries.length} entries.`);
  await step('send', async ({ cursor = 0, checkpoint }) => {
    log(`Sending from member ${cursor + 1}`);
    for (let member = cursor + 1; member <= MEMBERS; member++) {
      await send(member, text);
      progress(member, MEMBERS);
      await checkpoint(member);
    }
  });
  await sleep('wait for bounces', '20s');
  await step('report', () => log(`Sent to ${MEMBERS} members: ${text}`));
}
