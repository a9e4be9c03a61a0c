export async function runMatrix() {}
