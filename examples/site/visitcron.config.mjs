import { createCron } from 'visitcron';

// Stands in for the site's database. Handlers get it as `context`.
export const db = { visits: 0, entries: [] };

// The site and the visitcron command both load this file.
export default createCron({
  root: import.meta.dirname,
  // A package in node_modules would be named instead: packages: ['guestbook'].
  definitions: ['cronjobs.xml', 'packages/guestbook'],
  // Without this, state is kept outside the site's folder, where it outlives a deploy.
  stateDir: '.visitcron',
  context: db,
  jobs: [
    {
      id: 'count-visits',
      description: 'Counts the visits since the site started',
      schedule: { every: '5s' },
      run: ({ context, log }) => log(`Visits so far: ${context.visits}`),
    },
    {
      id: 'newsletter',
      description: 'Mails 200 members, sleeps, and goes on after a restart',
      schedule: { every: '2m' },
      module: 'jobs/newsletter.mjs',
    },
  ],
  handlers: {
    thankGuest({ args, context, log }) {
      const thanks = `Thank you, ${args.name}!`;
      const entry = context.entries.find(({ id }) => id === args.id);
      if (entry) entry.thanks = thanks;
      log(thanks);
    },
  },
});
