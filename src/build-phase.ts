const BUILD_TOOL = /[\\/](astro|nuxt|nuxi|vite)(\.m?js)?$/;

/**
 * Whether a framework is building the site. It then loads the config and renders pages through the
 * middleware, perhaps with the live database, and none of that may start a job.
 */
export function isBuildPhase(): boolean {
  const { env, argv } = process;
  if (env.NEXT_PHASE === 'phase-production-build' || env.SVELTEKIT_FORK) return true;
  return (argv[2] === 'build' || argv[2] === 'generate') && BUILD_TOOL.test(argv[1] as string);
}
