import { bundledModules } from '../definitions/bundle.js';
import type { OutsideAction, Perform } from '../model/action.js';
import type { Bundle } from '../model/bundle.js';
import { whyUncallable } from '../model/handler.js';
import { messageOf } from '../model/problem.js';
import { exportNameOf, findHandler } from './find-handler.js';

/**
 * Takes the modules that the site's build carries from there, and leaves all else to `perform`.
 * `follow` moves a path that an earlier release has stored.
 */
export function withBundle(
  { root, bundle }: { root: string; bundle?: Bundle },
  perform: Perform,
  follow: <Action extends OutsideAction>(action: Action) => Action,
): Perform {
  if (bundle === undefined) return perform;
  const modules = bundledModules(root, bundle);
  return async (action, call) => {
    if (action.type !== 'module' || call.isolate) return perform(action, call);
    const { path } = action;
    const load = modules.get(path) ?? modules.get(follow(action).path);
    if (load === undefined) return perform(action, call);
    // It is asked for at each run, so that a dev server can give the newest code.
    const namespace = await load().catch((cause: unknown) => {
      throw new Error(`${path} could not be loaded: ${messageOf(cause)}`, { cause });
    });
    const name = exportNameOf(path);
    await findHandler(Object(namespace), { name, path }, whyUncallable)(call.run);
  };
}
