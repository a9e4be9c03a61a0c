// Stands in for Windows on any system, as far as its documented refusals go.
import fs from 'node:fs';
import { failure } from '../store/support/disk.mjs';

export function asWindows(t) {
  const real = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { value: 'win32' });
  t.after(() => Object.defineProperty(process, 'platform', real));
}

/** Makes `methods` fail for paths that match, until `times` is used up or set to 0. */
export function hold(t, methods, pattern, { code = 'EBUSY', times = Infinity, of = fs } = {}) {
  const holder = { times, refusals: 0 };
  for (const method of methods) {
    const real = of[method];
    t.mock.method(of, method, (...args) => {
      const isHeld = args.some((path) => typeof path === 'string' && pattern.test(path));
      if (!isHeld || holder.times <= 0) return real(...args);
      holder.times--;
      holder.refusals++;
      if (of === fs) throw failure(code);
      return Promise.reject(failure(code));
    });
  }
  return holder;
}

/** A file that is deleted while it is open keeps its name, and refuses all else, until it is closed. */
export function deleteOnClose(t) {
  const { close, closeSync, openSync, rmSync, statSync } = fs;
  const paths = new Map();
  const pending = new Set();
  const isOpen = (path) => [...paths.values()].includes(path);
  const unlessPending =
    (operation) =>
    (path, ...rest) => {
      if (pending.has(path)) throw failure('EPERM');
      return operation(path, ...rest);
    };
  const closing =
    (operation) =>
    (fd, ...rest) => {
      const path = paths.get(fd);
      paths.delete(fd);
      if (!isOpen(path) && pending.delete(path)) rmSync(path, { force: true });
      return operation(fd, ...rest);
    };
  const open = (path, ...rest) => {
    const fd = openSync(path, ...rest);
    paths.set(fd, path);
    return fd;
  };
  const remove = (path, options) => (isOpen(path) ? pending.add(path) : rmSync(path, options));
  t.mock.method(fs, 'openSync', unlessPending(open));
  t.mock.method(fs, 'statSync', unlessPending(statSync));
  t.mock.method(fs, 'rmSync', unlessPending(remove));
  t.mock.method(fs, 'closeSync', closing(closeSync));
  t.mock.method(fs, 'close', closing(close));
  return pending;
}
