import note from 'blog-jobs';

export default async ({ args, step, log }) => {
  if (args === 'fail') throw new Error('outer', { cause: new Error('inner') });
  if (args === 'spin') for (;;);
  log(await step('first', () => `pid ${process.pid}`));
  note('isolated');
};
