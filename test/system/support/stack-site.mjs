// One of the apps in test/stacks, set up by `init` and then changed as its owner would.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { delimiter, dirname, extname, join } from 'node:path';
import { eventually } from '../../support/site.mjs';
import { checkout, run } from './installed.mjs';

export const PASSWORD = 'read at each request';
const MARKER = /( *)\/\/ The lines for visitcron go here\.\n/;
const IN_APP = 'In the app, before its routes';

/** The blocks under a heading of docs/guides/stacks.md, by the file that each names in its first line. */
export function recipe(heading) {
  const page = readFileSync(join(checkout, 'docs/guides/stacks.md'), 'utf8');
  const section = page.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  const blocks = [...section.matchAll(/^```\w+\n\/\/ (.*)\n([\s\S]*?)^```/gm)];
  const { [IN_APP]: lines, ...files } = Object.fromEntries(blocks.map((found) => found.slice(1)));
  return { lines, files };
}

export class StackSite {
  /** `node` is the program that is to run everything. */
  constructor(folder, name, node) {
    this.folder = folder;
    this.name = name;
    this.root = join(folder, 'project');
    cpSync(join(checkout, 'test/stacks', name), this.root, { recursive: true });
    this.env = {
      PATH: [dirname(node), join(this.root, 'node_modules/.bin'), process.env.PATH].join(delimiter),
      NEXT_TELEMETRY_DISABLED: '1',
      ASTRO_TELEMETRY_DISABLED: '1',
      NUXT_TELEMETRY_DISABLED: '1',
      NODE_TEST_CONTEXT: undefined,
    };
    this.startAfresh('setup');
  }

  /** Gives what follows an empty store, and no evidence of earlier runs. */
  startAfresh(name) {
    this.env.XDG_STATE_HOME = join(this.folder, `state-${name}`);
    this.env.EVIDENCE = join(this.folder, `evidence-${name}.txt`);
    writeFileSync(this.env.EVIDENCE, '');
  }

  /** The lines that the site's jobs and tasks have noted. */
  get evidence() {
    return readFileSync(this.env.EVIDENCE, 'utf8').split('\n').filter(Boolean);
  }

  read(path) {
    return readFileSync(join(this.root, path), 'utf8');
  }

  write(path, text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  edit(path, pattern, replacement) {
    const before = this.read(path);
    this.write(path, before.replace(pattern, replacement));
    assert.notEqual(this.read(path), before, `${path} has no ${pattern}`);
  }

  run(command, { cwd = this.root, env } = {}) {
    return run(cwd, command, { ...this.env, ...env });
  }

  /** Puts the lines that `init` printed where the app says, with the imports on top. */
  addLines(app, lines) {
    const imports = lines.slice(0, lines.indexOf(''));
    this.edit(app, MARKER, `${lines.slice(imports.length + 1).join('\n')}\n`);
    this.edit(app, /^/, `${imports.join('\n')}\n`);
  }

  /** Adds an XML job, a job in code, a handler and a package. All but the last use one module. */
  addWork(config) {
    const [sources, ending] = [dirname(config), extname(config)];
    const isModule = this.read(config).includes('export default');
    const suffix = /visitcron\.bundle(\.\w+)?'/.exec(this.read(config))?.[1] ?? '';
    const load = (what, from) =>
      isModule ? `import ${what} from '${from}';\n` : `const ${what} = require('${from}');\n`;
    const note = (folder) =>
      load('{ note }', `${folder}/note${ending === '.ts' ? suffix : ending}`);
    const parameter = ending === '.ts' ? 'what: string' : 'what';
    this.note = join(sources, `note${ending}`);
    this.write(
      this.note,
      `${load('{ appendFileSync }', 'node:fs')}
      ${isModule ? 'export const ' : 'exports.'}note = (${parameter}) =>
        appendFileSync(String(process.env.EVIDENCE), what + ' v1\\n');`,
    );
    const job = join(sources, `jobs/tick${ending}`);
    this.write(
      job,
      `${note('..')}${isModule ? 'export default' : 'module.exports ='} () => note('xml');`,
    );
    const tick = `<cronjob name="tick"><classpath>${job}</classpath><expression>@yearly</expression><canbeedited>1</canbeedited></cronjob>`;
    this.edit('cronjobs.xml', '</import>', `${tick}</import>`);
    this.edit(config, /^/, note('.'));
    this.edit(config, /(handlers: (Handlers = )?\{)/, "$1 greet: () => note('task')");
    this.edit(
      config,
      'createCron({',
      `createCron({
        packages: ['guestbook'],
        timer: process.env.TIMER === 'on',
        jobs: [{ id: 'code', schedule: { every: '1s' }, run: () => note('code') }],`,
    );
  }

  /** Starts a server in a process group of its own, and waits until it listens, with no request. */
  async start(t, command, { cwd = this.root, env, takesPort = false } = {}) {
    const port = await freePort();
    const origin = `http://127.0.0.1:${port}`;
    const address = { PORT: port, HOST: '127.0.0.1', HOSTNAME: '127.0.0.1', ORIGIN: origin };
    const [program, ...args] = takesPort ? [...command, '--', '--port', String(port)] : command;
    const child = spawn(program, args, {
      cwd,
      detached: true,
      env: { ...process.env, ...this.env, ...address, VISITCRON_PASSWORD: PASSWORD, ...env },
    });
    const server = { origin, output: '' };
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        server.output += text;
      });
    }
    const closed = once(child, 'exit');
    server.stop = async () => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
      await closed;
    };
    /** Gives up early if visitcron reports a problem, and then shows what the server has printed. */
    server.until = (check, what) => {
      const unlessTrouble = () => assert.doesNotMatch(server.output, /^visitcron:/m) ?? check();
      return eventually(unlessTrouble, what, 120_000, 200).catch((error) => {
        throw new Error(`${error.message}\n${server.output.slice(-4000)}`);
      });
    };
    t.after(server.stop);
    await server.until(() => child.exitCode !== null || listens(port), 'the server to listen');
    assert.equal(child.exitCode, null, server.output);
    return server;
  }

  /** Copies what is deployed, given as `{ from: to }`, into a folder outside the project. */
  deploy(parts) {
    const target = join(this.folder, 'host/site');
    for (const [from, to] of Object.entries(parts)) {
      assert.ok(existsSync(join(this.root, from)), `The build made no ${from}`);
      cpSync(join(this.root, from), join(target, to), { recursive: true, verbatimSymlinks: true });
    }
    return target;
  }
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

function listens(port) {
  const socket = connect(port, '127.0.0.1');
  const [yes, no] = [() => true, () => false];
  return once(socket, 'connect')
    .then(yes, no)
    .finally(() => socket.destroy());
}
