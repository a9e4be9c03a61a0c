import express from 'express';

const app = express();
// The lines for visitcron go here.
app.get('/', (_request, response) => response.send('Home'));
app.listen(Number(process.env.PORT), '127.0.0.1');
