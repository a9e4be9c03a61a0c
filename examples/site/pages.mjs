const text = (value) => String(value).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
const time = (date) => date?.toLocaleTimeString('en-GB') ?? '-';

const page = (body) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>visitcron example</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; font: 100%/1.5 system-ui, sans-serif }
  body { background: Canvas; margin: 0 auto; max-width: 56rem; overflow-wrap: anywhere }
  main { padding: 0 1rem 2rem }
  h1 { font-size: 1.6rem; margin: 1rem 0 .5rem }
  h2 { font-size: 1.15rem; margin: 1.5rem 0 .25rem }
  form { display: flex; flex-wrap: wrap; gap: .5rem; align-items: end }
  form label { display: grid; flex: 0 1 18rem }
  input, button { font: inherit; min-width: 0; padding: .4rem .75rem }
  .notice { background: #2a52; border-left: 4px solid #2a5; padding: .5rem .75rem }
  .warning { background: #d802; border-color: #d80 }
  table { border-collapse: collapse; width: 100%; font-size: .9rem; overflow-wrap: normal }
  th, td { border-bottom: 1px solid #8884; padding: .3rem .75rem .3rem 0; text-align: left }
  td:last-child { overflow-wrap: anywhere; min-width: 5rem }
  @media (max-width: 40rem) {
    thead { display: none }
    tr { display: block; border-bottom: 1px solid #8884; padding: .5rem 0 }
    td { display: grid; grid-template-columns: 6rem 1fr; border: 0; padding: 0; overflow-wrap: anywhere }
    td::before { content: attr(data-head); font-weight: 600 }
  }
</style>
<main>
${body}
</main>`;

const warning = (html) => `<p class="notice warning">${html}</p>`;

/** On a phone each row is a list, whose cells name their columns. */
function table(heads, rows) {
  const cell = (value, index) => `<td data-head="${heads[index]}">${text(value)}`;
  const body = rows.map((cells) => `<tr>${cells.map(cell).join('')}`).join('');
  return `<table><thead><tr>${heads.map((head) => `<th>${head}`).join('')}<tbody>${body}</table>`;
}

export const problem = (message) =>
  page(`<h1>That did not work</h1>${warning(text(message))}<p><a href="/">Back to the site</a>`);

/** `live` is what `notices` and `activity` make, which the page's script keeps current. */
export const home = (live) =>
  page(`<h1>A site with no cron</h1>
<form method="post" action="/sign">
  <label>Your name <input name="name" maxlength="60" required></label>
  <button>Sign the guestbook</button>
</form>
<div id="notices" role="status">${live.notices}</div>
<p>Signing adds a task, which thanks you. Jobs run only after a visit, and this page makes one every two seconds.
Close this tab for a few minutes, and <b>minute-report</b> catches up when you return.
Stop the site in the middle of the <b>newsletter</b> and start it again, and it goes on where it was.
The <a href="/admin/">admin page</a> takes the password that the terminal shows.</p>
<div id="activity">${live.activity}</div>
<script type="module">
  const shown = {};
  const away = { notices: '${warning('The site does not answer. This page keeps trying.')}' };
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    const parts = await fetch('/live' + location.search).then((r) => r.json()).catch(() => away);
    for (const [id, html] of Object.entries(parts)) {
      if (html !== shown[id]) document.getElementById(id).innerHTML = shown[id] = html;
    }
  }
</script>`);

export const unavailable = {
  notices: warning('Jobs and tasks are out of reach for now. The terminal says why.'),
  activity: '',
};

/** `entry` is that of the visitor who has just signed. */
export function notices(isPaused, entry) {
  const waiting = `You have signed, ${entry?.name}. Your thanks are in the queue.`;
  const thanks = entry ? `<p class="notice">${text(entry.thanks ?? waiting)}</p>` : '';
  const paused = warning(
    'Jobs and tasks are <b>paused</b>. Nothing runs until you resume them on the <a href="/admin/">admin page</a>.',
  );
  return thanks + (isPaused ? paused : '');
}

function longRun(run) {
  if (!run) return 'It has not started yet.';
  const { status, attempt, progress, steps, resumesAt } = run;
  const wakeUp = resumesAt ? `, and goes on at ${time(resumesAt)}` : '';
  const bar = progress
    ? `<label><progress value="${progress.done}" max="${progress.total}"></progress> ${progress.done} of ${progress.total} mails</label><br>`
    : '';
  const list = steps.map(({ name, state }) => text(`${name} (${state})`)).join(', ');
  return `${bar}Attempt ${attempt}: ${status}${wakeUp}. Steps: ${list}`;
}

export function activity(jobs, runs, newsletter) {
  const jobRows = jobs.map((job) => [
    job.id,
    job.description,
    job.scheduleText,
    time(job.nextRunAt),
  ]);
  // An error can name files and servers, so it is left to the admin page.
  const runRows = runs.map((run) => [
    time(run.startedAt),
    run.jobId ?? `task ${run.description}`,
    run.status,
    run.error ? 'See the admin page.' : run.output,
  ]);
  return `<h2>The newsletter</h2>${longRun(newsletter)}
<h2>Jobs</h2>${table(['Job', 'What it does', 'Schedule', 'Next'], jobRows)}
<h2>Latest runs</h2>${runs.length > 0 ? table(['Started', 'Run', 'Status', 'Output'], runRows) : 'None yet.'}`;
}
