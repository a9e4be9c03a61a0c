export default { output: 'standalone', cacheComponents: true };
