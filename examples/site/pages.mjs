const text = (value) => String(value).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
const time = (date) => date?.toLocaleTimeString('en-GB') ?? '-';

const page = (head, body) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>visitcron example</title>
${head}
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { margin: 0 auto; max-width: 56rem }
  main { padding: 1rem }
  h2 { font-size: 1.15rem; margin: 1.5rem 0 .25rem }
  table { border-collapse: collapse; width: 100%; font-size: .9rem }
  th, td { border-bottom: 1px solid #8884; padding: .3rem .75rem .3rem 0; text-align: left }
  input, button { font: inherit }
  iframe { border: 0; width: 100%; height: 56rem }
</style>
${body}`;

function table(heads, rows) {
  const row = (tag, cells) => `<tr>${cells.map((cell) => `<${tag}>${text(cell)}`).join('')}`;
  return `<table>${row('th', heads)}${rows.map((cells) => row('td', cells)).join('')}</table>`;
}

export const home = () =>
  page(
    '',
    `<main>
<h1>A site with no cron</h1>
<p>Jobs run only after a visit. The tables below reload every two seconds, and each reload is a visit.
Close this tab for a few minutes, and <b>minute-report</b> catches up when you return.
Stop the site in the middle of the <b>newsletter</b> and start it again, and it goes on where it was.
The <a href="/admin/">admin page</a> takes the password that the terminal shows.</p>
<form method="post" action="/sign">
  <label>Your name <input name="name" maxlength="60" required></label>
  <button>Sign the guestbook</button> and a task thanks you.
</form>
<iframe src="/activity" title="Jobs and runs"></iframe>
</main>`,
  );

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
  const runRows = runs.map((run) => [
    time(run.startedAt),
    run.jobId ?? `task ${run.description}`,
    run.status,
    run.error ?? run.output,
  ]);
  return page(
    '<meta http-equiv="refresh" content="2">',
    `<h2>The newsletter</h2>${longRun(newsletter)}
<h2>Jobs</h2>${table(['Job', 'What it does', 'Schedule', 'Next'], jobRows)}
<h2>Latest runs</h2>${runs.length > 0 ? table(['Started', 'Run', 'Status', 'Output'], runRows) : 'None yet.'}`,
  );
}
