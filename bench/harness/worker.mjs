// The other end of `openChild`. A call that throws ends the process, which the parent reports.
const loading = import(process.argv[2]);

process.on('message', async ({ name, args }) => {
  process.send({ result: await (await loading)[name](...args) });
});
process.on('disconnect', () => process.exit(1));
