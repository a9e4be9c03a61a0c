// node test/model/mutant.mjs NAME [account|rules]: exits with 0 if the model, or the named part of
// it, finds the fault that NAME puts in.
import { mutate } from '../soak/mutations.mjs';

mutate(process.argv[2]);
const { atEachWrite, busyVisit, checkModel, onFiles } = await import('./scenarios.mjs');
const { checkAccounts } = await import('./account/scenarios.mjs');
const { checkRules } = await import('./rules/scenarios.mjs');
const { createCron } = await import('../../src/index.ts');
const { memoryStore } = await import('../../src/tools.ts');
try {
  if (process.argv[3] === 'account') {
    await checkAccounts(createCron, memoryStore, 300, { endOnFailure: true });
  } else if (process.argv[3] === 'rules') {
    await checkRules(memoryStore, 100, { endOnFailure: true });
  } else {
    await checkModel(memoryStore, 60, { endOnFailure: true });
    await atEachWrite(onFiles, [{ when: 'torn', fatal: true }], busyVisit);
  }
  console.log('The model found nothing');
  process.exitCode = 1;
} catch (error) {
  if (error.cause?.code !== 'ERR_ASSERTION') throw error;
  console.log(error.cause.message);
}
