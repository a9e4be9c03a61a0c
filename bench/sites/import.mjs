import express from 'express';
import probe from './probe.cjs';

const app = express();
const contenders = {
  croner: async () => probe.croner((await import('croner')).Cron),
  async visitcron() {
    const [main, adapter] = await Promise.all([import('visitcron'), import('visitcron/express')]);
    return probe.visitcron(main.createCron, adapter.middleware);
  },
};

probe.begin();
probe.serve(app, await contenders[probe.plan.contender]());
