import type { Cron } from '../../index.js';
import { TokenSigner } from '../access/token-signer.js';

const LIFE_SECONDS = 600;

/** Carries a form's notice to the next page in its address. It is signed, so no link can forge one. */
export class Notices {
  constructor(private readonly cron: Cron) {}

  async seal(words: string): Promise<string> {
    return `${await this.signer(words).issue()}~${Buffer.from(words).toString('base64url')}`;
  }

  /** Empty if the words are not ours, or were shown before: after a reload they may be untrue. */
  async open(sealed: string | null): Promise<string> {
    const [token = '', encoded = ''] = sealed?.split('~') ?? [];
    const words = Buffer.from(encoded, 'base64url').toString();
    if (!(await this.signer(words).accepts(token))) return '';
    const isFirst = this.cron.claimKey(`notice ${token}`, { keepFor: LIFE_SECONDS * 1000 });
    return (await isFirst.catch(() => true)) ? words : '';
  }

  private signer(words: string): TokenSigner {
    return new TokenSigner(this.cron, `notice ${words}`, LIFE_SECONDS);
  }
}
