import { serve } from '@hono/node-server';
import { Hono } from 'hono';

const app = new Hono();
// The lines for visitcron go here.
app.get('/', (c) => c.text('Home'));
serve({ fetch: app.fetch, port: Number(process.env.PORT), hostname: '127.0.0.1' });
