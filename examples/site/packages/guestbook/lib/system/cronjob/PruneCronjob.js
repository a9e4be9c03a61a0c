// The classpath's ".class.php" stands for this file's ".js".
export default class PruneCronjob {
  execute({ context, log }) {
    const kept = context.entries.filter(({ at }) => at > Date.now() - 3_600_000);
    log(`Entries removed: ${context.entries.length - kept.length}`);
    context.entries = kept;
  }
}
