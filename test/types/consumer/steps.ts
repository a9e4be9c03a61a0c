import { createCron, type Progress, type Run, type RunContext, type StepContext } from 'visitcron';
import { is } from './is.js';

interface Member {
  id: number;
  position: number;
}
declare function render(issue: number): Promise<string>;
declare function membersAfter(id: number): AsyncIterable<Member>;
declare function send(member: Member, html: string): Promise<void>;
declare function report(issue: number): void;

async function newsletter({
  args,
  step,
  sleep,
  progress,
}: RunContext<{ issue: number; total: number }>) {
  const html = await step('render', () => render(args.issue));
  await step('send', async ({ cursor = 0, checkpoint }) => {
    for await (const member of membersAfter(cursor)) {
      await send(member, html);
      await checkpoint(member.id);
      progress(member.position, args.total);
    }
  });
  await sleep('bounces', '2d');
  await step('report', () => report(args.issue));
}

createCron({ handlers: { newsletter }, keepAwake: 'https://example.com/beacon' });
createCron({ keepAwake: { url: 'https://example.com/beacon', always: true, every: '1m' } });
// @ts-expect-error the address is needed
createCron({ keepAwake: { always: true } });

export async function results({ step, sleep }: RunContext) {
  is<string>()(await step('async', () => render(1)));
  is<{ ids: number[] }>()(await step('sync', () => ({ ids: [1] })));
  await step('typed cursor', async ({ cursor, checkpoint }: StepContext<number>) => {
    is<number | undefined>()(cursor);
    // @ts-expect-error the cursor is a number
    await checkpoint('one');
  });
  await sleep('until', new Date());
  // @ts-expect-error a sleep needs a name
  await sleep('2d');
}

export function advance(run: Run) {
  is<Progress | null>()(run.progress);
  is<Date | null>()(run.resumesAt);
  is<'sleep' | 'stop' | 'budget' | 'pause' | null>()(run.suspendedBy);
}
