import Fastify from 'fastify';

const app = Fastify();
// The lines for visitcron go here.
app.get('/', async () => 'Home');
await app.listen({ port: Number(process.env.PORT), host: '127.0.0.1' });
