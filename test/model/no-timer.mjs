import { ResumeTimer } from '../../src/runtime/resume-timer.ts';

/**
 * A process that learns of due work starts it by a real timer, which would fall into some later
 * step of a scenario. This stops that, until the function that it gives is called.
 */
export function stopResumeTimers() {
  const { prototype } = ResumeTimer;
  const real = prototype.set;
  prototype.set = () => {};
  return () => {
    prototype.set = real;
  };
}
