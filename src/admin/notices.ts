import type { Cron } from '../index.js';
import { TokenSigner } from './token-signer.js';

const LIFE_SECONDS = 600;

/** Carries words in an address, from a form to the page after it. A link cannot make up its own. */
export class Notices {
  constructor(private readonly cron: Cron) {}

  async seal(words: string): Promise<string> {
    return `${await this.signer(words).issue()}~${Buffer.from(words).toString('base64url')}`;
  }

  /** Empty if the words are not ours, or have been shown before: by a reload they may be untrue. */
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
