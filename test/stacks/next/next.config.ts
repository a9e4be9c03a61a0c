export default { output: 'standalone', cacheComponents: true, partialPrefetching: true };
