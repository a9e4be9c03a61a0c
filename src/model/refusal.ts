export type RefusalCode = 'unknown' | 'locked' | 'conflict' | 'closed' | 'full';

/** Why a control method did nothing. */
export function refusal(code: RefusalCode, message: string): Error & { code: RefusalCode } {
  return Object.assign(new Error(message), { code });
}

/** The store works, but has no room for this write. */
export const isFull = (error: unknown) => (error as { code?: RefusalCode } | null)?.code === 'full';
