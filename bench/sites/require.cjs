const app = require('express')();
const probe = require('./probe.cjs');

const contenders = {
  bare: () => {},
  croner: () => probe.croner(require('croner').Cron),
  visitcron: () =>
    probe.visitcron(require('visitcron').createCron, require('visitcron/express').middleware),
};

probe.begin();
probe.serve(app, contenders[probe.plan.contender]());
