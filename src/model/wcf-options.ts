/** Whether a job names options, of which none is on. Letter case does not count. */
export function isSwitchedOff(named: readonly string[], on: readonly string[]): boolean {
  const isOn = (name: string) => on.some((each) => each.toUpperCase() === name.toUpperCase());
  return named.length > 0 && !named.some(isOn);
}
