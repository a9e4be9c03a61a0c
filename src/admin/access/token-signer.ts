import { randomBytes } from 'node:crypto';
import type { Cron } from '../../index.js';
import { isSame } from './digest.js';

/** Issues tokens that cannot be forged, and that every process of the site accepts until they expire. */
export class TokenSigner {
  constructor(
    private readonly cron: Pick<Cron, 'sign'>,
    private readonly purpose: string,
    private readonly lifeSeconds: number,
  ) {}

  /** Each token differs, so that the size of a compressed page cannot give one away (BREACH). */
  issue(): Promise<string> {
    const expiry = Math.floor(Date.now() / 1000) + this.lifeSeconds;
    return this.signed(`${expiry}.${randomBytes(9).toString('base64url')}`);
  }

  async accepts(token: string): Promise<boolean> {
    return Number.parseInt(token, 10) * 1000 >= Date.now() && (await this.hasIssued(token));
  }

  /** Also true of one that has expired. */
  async hasIssued(token: string): Promise<boolean> {
    const claim = /^(\d{1,12}\.[\w-]{12})\.[\w-]{43}$/.exec(token)?.[1];
    return claim !== undefined && isSame(token, await this.signed(claim));
  }

  private async signed(claim: string): Promise<string> {
    return `${claim}.${await this.cron.sign(`${claim} ${this.purpose}`)}`;
  }
}
