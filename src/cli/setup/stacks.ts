// What each framework needs, beside the config, for its visits to trigger and to serve the admin page.
import type { Project } from './project.js';

/** Code for one file of the app. It gets the cron as `cron`. */
export interface Snippet {
  /** What to import, by where from. */
  imports: Record<string, string>;
  /** Imports of types, for TypeScript alone. */
  types?: Record<string, string>;
  lines: string[];
}

export interface Stack {
  name: string;
  /** The dependency by which it is recognised. */
  dependency: string;
  /** For an app that the site's own code puts together. */
  app?: Snippet;
  /** For a framework that finds its files by their paths. It bundles the site, and loads TypeScript. */
  layout?(project: Project, isTypeScript: boolean): Layout;
  advice?: string;
}

export interface Layout {
  /** The folder for the config and the jobs. */
  sources: string;
  files: FrameworkFile[];
  advice?: string;
}

export interface FrameworkFile extends Snippet {
  /** With no ending. */
  path: string;
  /** Other paths, with no ending, at which the site may have a file or a folder for the same thing. */
  alternatives?: string[];
}

export const PASSWORD_VARIABLE = 'VISITCRON_PASSWORD';
const ADMIN = `admin(cron, { password: () => process.env.${PASSWORD_VARIABLE} })`;

const app = (adapter: string, ...lines: string[]): Snippet => ({
  imports: { [`visitcron/${adapter}`]: '{ admin, middleware }' },
  lines,
});
const expressApp = app('express', 'app.use(middleware(cron));', `app.use('/cron', ${ADMIN});`);

const fastifyApp = (instance: string, ...before: string[]) =>
  app(
    'fastify',
    ...before,
    `${instance}.register(middleware(cron));`,
    `${instance}.register(${ADMIN}, { prefix: '/cron' });`,
  );

const adminRoute = (path: string, ...lines: string[]): FrameworkFile => ({
  path,
  alternatives: [path.replace(/(?<=\/cron)\/.*/, '')],
  imports: { 'visitcron/fetch': '{ admin }' },
  lines: [`export const GET = ${ADMIN};`, 'export const POST = GET;', ...lines],
});

function nextLayout(project: Project): Layout {
  const isInSrc = !project.has('app') && !project.has('pages') && project.hasFolder('src');
  const sources = isInSrc ? 'src' : '.';
  const hasProxy = project.isAtLeast('next', 16);
  const name = hasProxy ? 'proxy' : 'middleware';
  const trigger = {
    path: `${sources}/${name}`,
    alternatives: [`${sources}/middleware`],
    imports: { 'next/server': '{ NextResponse }', 'visitcron/fetch': '{ withCron }' },
    lines: [
      `export const ${name} = withCron(cron, () => NextResponse.next());`,
      ...(hasProxy ? [] : ["export const config = { runtime: 'nodejs' };"]),
    ],
  };
  const route = adminRoute(`${sources}/app/cron/route`);
  route.alternatives?.push(`${sources}/pages/cron`);
  if (project.isAtLeast('next', 15, 5)) return { sources, files: [trigger, route] };
  const advice =
    'Before Next 15.5, middleware cannot use Node, so no visit is a trigger yet. Upgrade and run this again, or add the beacon route and put the beacon on your pages.';
  return { sources, files: [route], advice };
}

function nuxtLayout(): Layout {
  const file = (path: string, name: string, call: string) => ({
    path,
    imports: { 'visitcron/express': `{ ${name} }` },
    lines: [`export default fromNodeMiddleware(${call});`],
  });
  const files = [
    file('server/middleware/visitcron', 'middleware', 'middleware(cron)'),
    {
      ...file('server/routes/cron', 'admin', ADMIN),
      alternatives: ['app/pages/cron', 'pages/cron'],
    },
  ];
  return { sources: 'server', files };
}

function svelteKitLayout(project: Project, isTypeScript: boolean): Layout {
  const home = project.isAtLeast('@sveltejs/kit', 3) ? '@sveltejs/kit/hooks' : '@sveltejs/kit';
  const handle = isTypeScript ? 'handle: Handle' : 'handle';
  const hook = {
    path: 'src/hooks.server',
    types: { [home]: '{ Handle }' },
    imports: { 'visitcron/fetch': '{ withCron }' },
    lines: [`export const ${handle} = withCron(cron, ({ event, resolve }) => resolve(event));`],
  };
  const route = adminRoute('src/routes/cron/+server');
  return { sources: 'src', files: [hook, route] };
}

function astroLayout(_: Project, isTypeScript: boolean): Layout {
  const onRequest = isTypeScript ? 'onRequest: MiddlewareHandler' : 'onRequest';
  const hook = {
    path: 'src/middleware',
    types: { astro: '{ MiddlewareHandler }' },
    imports: { 'visitcron/fetch': '{ withCron }' },
    lines: [`export const ${onRequest} = withCron(cron, (_context, next) => next());`],
  };
  const route = adminRoute('src/pages/cron', 'export const prerender = false;');
  return { sources: 'src', files: [hook, route] };
}

const EXPRESS: Stack = { name: 'Express', dependency: 'express', app: expressApp };

/** A framework comes before those that it may be built on. */
const STACKS: Stack[] = [
  { name: 'Next', dependency: 'next', layout: nextLayout },
  { name: 'Nuxt', dependency: 'nuxt', layout: nuxtLayout },
  {
    name: 'SvelteKit',
    dependency: '@sveltejs/kit',
    layout: svelteKitLayout,
    advice:
      'Set ORIGIN to the site’s address on the host, or SvelteKit may refuse the admin page’s forms.',
  },
  {
    name: 'Astro',
    dependency: 'astro',
    layout: astroLayout,
    advice:
      'Astro needs a server adapter, and only pages that it renders on demand are triggers. Name the site in security.allowedDomains, or Astro may refuse the admin page’s forms.',
  },
  {
    name: 'NestJS',
    dependency: '@nestjs/platform-fastify',
    app: fastifyApp('fastify', 'const fastify = app.getHttpAdapter().getInstance();'),
  },
  { name: 'NestJS', dependency: '@nestjs/core', app: expressApp },
  EXPRESS,
  {
    name: 'Koa',
    dependency: 'koa',
    app: app(
      'koa',
      `const cronPage = ${ADMIN};`,
      'app.use(middleware(cron));',
      "app.use((ctx, next) => (ctx.path === '/cron' ? cronPage(ctx) : next()));",
    ),
  },
  {
    name: 'Fastify',
    dependency: 'fastify',
    app: fastifyApp('app'),
  },
  {
    name: 'Hono',
    dependency: 'hono',
    app: app('fetch', 'app.use(middleware(cron));', `app.all('/cron', ${ADMIN});`),
  },
];

/** The lines for Express also fit Connect and most others, so they are the default. */
export function stackOf(project: Project): Stack {
  const isDeployed = ({ dependency, layout }: Stack) =>
    layout ? project.uses(dependency) : project.manifest.dependencies?.[dependency];
  return STACKS.find(isDeployed) ?? STACKS.find((one) => project.uses(one.dependency)) ?? EXPRESS;
}
