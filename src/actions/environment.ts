import { pnpOptions } from '../definitions/plug-n-play.js';

/** What a host sets to take over a Node process, or to talk to it. */
const HOST_VARIABLE =
  /^(NODE_(CHANNEL_.*|UNIQUE_ID|TEST_CONTEXT)|VSCODE_INSPECTOR_OPTIONS|LSNODE_.*|IN_PASSENGER|PASSENGER_.*|pm_.*)$/;

/** A loader with its value, which may be quoted, or an inspector flag. */
const HOST_FLAG =
  /(?<=^|\s)(?:(?:-r|--require|--import|--(?:experimental[-_])?loader|--(?:inspect|debug)[-_]port|--input[-_]type)(?:=|\s+)(?:"(?:\\.|[^"\\])*"|[^\s"])+|--inspect\S*)/g;

/**
 * The site's environment, less what would make a child load the host's code or open its ports.
 * A child that works in `folder` can find that folder's packages. `added` is taken as it is.
 */
export function childEnvironment(
  folder?: string,
  added: Record<string, string> = {},
): NodeJS.ProcessEnv {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !HOST_VARIABLE.test(name)),
  );
  if (env.NODE_OPTIONS) env.NODE_OPTIONS = env.NODE_OPTIONS.replace(HOST_FLAG, '').trim();
  const needed = folder === undefined ? [] : pnpOptions(folder);
  if (needed.length > 0) env.NODE_OPTIONS = [...needed, env.NODE_OPTIONS].join(' ').trim();
  if (process.platform === 'win32') {
    // There `Path` and `PATH` are one variable, and Node would pass on whichever sorts first.
    const replaced = Object.keys(added).map((name) => name.toUpperCase());
    for (const name in env) if (replaced.includes(name.toUpperCase())) delete env[name];
  }
  return { ...env, ...added };
}

/** The site's own Node flags that a module needs to load and to stay within the site's limits. */
export function childFlags(): string[] {
  return process.execArgv.filter((flag) =>
    /^--(max[-_]old[-_]space[-_]size=|conditions=|enable-source-maps$|experimental-(strip|transform)-types$)/.test(
      flag,
    ),
  );
}
