import Koa from 'koa';

const app = new Koa();
// The lines for visitcron go here.
app.use((ctx) => {
  if (ctx.path === '/') ctx.body = 'Home';
});
app.listen(Number(process.env.PORT), '127.0.0.1');
