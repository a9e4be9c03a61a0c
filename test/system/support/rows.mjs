export const ROWS = 6;

/**
 * Options for a site with one resumable handler, `rows`, which an hourly job may have too. It
 * awaits `did` for each piece of work, and logs what its first step gave.
 */
export function rowsOptions(hasJob, did) {
  async function rows({ step, sleep, progress, attempt, log }) {
    const prepared = await step('prepare', async () => {
      await did('prepare');
      return { attempt, text: "ä'\\\0😀" };
    });
    await step('rows', async ({ cursor = 0, checkpoint }) => {
      for (let row = cursor + 1; row <= ROWS; row++) {
        await did(row);
        progress(row, ROWS);
        if (row % 2 === 0) await checkpoint(row);
      }
    });
    await sleep('rest', '10m');
    await step('report', () => did('report'));
    log(JSON.stringify(prepared));
  }
  const jobs = hasJob ? [{ id: 'rows', schedule: '@hourly', retries: 0, run: rows }] : [];
  return { jobs, handlers: { rows } };
}
