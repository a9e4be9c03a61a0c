// node test/model/mutant.mjs NAME: exits with 0 if the model finds the fault that NAME puts in.
import { mutate } from '../soak/mutations.mjs';

mutate(process.argv[2]);
const { atEachWrite, busyVisit, checkModel, onFiles } = await import('./scenarios.mjs');
const { memoryStore } = await import('../../src/tools.ts');
try {
  await checkModel(memoryStore, 60, { endOnFailure: true });
  await atEachWrite(onFiles, [{ when: 'torn', fatal: true }], busyVisit);
  console.log('The model found nothing');
  process.exitCode = 1;
} catch (error) {
  if (error.cause?.code !== 'ERR_ASSERTION') throw error;
  console.log(error.cause.message);
}
