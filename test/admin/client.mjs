import { createAdmin } from '../../src/admin/admin.ts';

const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'" };
const decode = (text) => text.replace(/&(amp|lt|gt|quot|#39);/g, (_, name) => ENTITIES[name]);

export const basic = (password, user = 'admin') => ({
  authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
});

/** Calls the page's handler as an adapter would. */
export function client(cron, options = {}, always = {}) {
  const handle = createAdmin(
    cron,
    options.password ? options : { authorize: () => true, ...options },
  );
  async function send(query, { method = 'GET', headers, body = '', from = '127.0.0.1' } = {}) {
    const all = { ...always, ...headers };
    const response = await handle({
      native: all,
      method,
      url: `/any/path${query}`,
      client: from,
      header: (name) => all[name],
      body: async (limit) => (body.length > limit ? null : body),
    });
    const words = response.body.replace(/<(style|script)>.*?<\/\1>|<[^>]*>/gs, ' ');
    const hidden = (name) =>
      decode(new RegExp(`name="${name}" value="([^"]*)"`).exec(response.body)?.[1] ?? '');
    return { ...response, text: decode(words).replace(/\s+/g, ' '), hidden };
  }
  const token = async () => (await send('?page=add')).hidden('token');
  async function post(fields, query = '', headers = {}) {
    const body = String(new URLSearchParams({ token: await token(), ...fields }));
    return send(query, { method: 'POST', body, headers });
  }
  /** Opens a job's form, and gives a function that saves it with some fields changed. */
  async function editor(id, headers) {
    const query = `?${new URLSearchParams({ page: 'edit', id })}`;
    const shown = (await send(query, { headers })).hidden('shown');
    return (changes) =>
      post({ ...JSON.parse(shown), shown, do: 'edit', target: id, ...changes }, query);
  }
  return { send, post, token, editor };
}
