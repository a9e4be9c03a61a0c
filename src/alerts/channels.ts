import { describeNetworkError } from '../actions/connection.js';
import { requestOnce } from '../actions/request.js';
import { parseUrlAction } from '../definitions/url-action.js';
import type { AnyHandler, UrlAction } from '../model/action.js';
import { ALERT_TASK, type Alert } from '../model/alert.js';
import { messageOf, type Problem } from '../model/problem.js';
import { didYouMean } from '../model/spelling.js';
import type { AlertOptions } from '../options.js';
import { composeMail } from './mail.js';
import { maskText } from './secrets.js';
import { findSendmail, NO_SENDMAIL, sendmail } from './sendmail.js';

const CHANNELS = ['email', 'url', 'handler'] as const;
const ADDRESS = /^\w[\w.+'=%&-]*(@[\w.-]+)?$/;

/** The ways in which a site sends alerts. A task names only a handler, so it holds no address. */
export class Channels {
  /** Those that the option sets, whether or not they can be used. */
  readonly configured: (keyof AlertOptions)[];
  /** Why a channel cannot be used. */
  readonly refusals = new Map<keyof AlertOptions, string>();
  /** For each channel that can be used, the name of the handler of its tasks. */
  readonly handlerNames = new Map<keyof AlertOptions, string>();
  /** Their names stay the same when the option changes, so a waiting alert goes the new way. */
  readonly handlers: Record<string, AnyHandler> = {};
  /** What is wrong with the option. */
  readonly problems: Problem[] = [];
  /** The addresses, which no alert or error may show. */
  readonly secrets: string[] = [];

  constructor(options: AlertOptions, siteHandlers: Readonly<Record<string, unknown>>) {
    const { email, url, handler } = options;
    this.configured = CHANNELS.filter((channel) => options[channel] !== undefined);
    if (email !== undefined) this.addMail(email.split(',').map((address) => address.trim()));
    if (url !== undefined) this.addUrl(url);
    if (typeof handler === 'string') this.addNamed(handler, siteHandlers);
    else if (handler !== undefined) this.add('handler', handler);
  }

  private addMail(to: string[]): void {
    if (!to.every((address) => ADDRESS.test(address))) {
      this.refuse('email', 'must be addresses such as me@example.com, separated by commas.');
      return;
    }
    if (!findSendmail()) {
      this.problems.push({ level: 'warning', kind: 'definition', message: NO_SENDMAIL });
    }
    this.secrets.push(...to.filter((address) => address.includes('@')));
    this.add('email', ({ args, signal }) =>
      sendmail(composeMail(to, args), signal).catch((error) => {
        throw new Error(maskText(messageOf(error), this.secrets).trim());
      }),
    );
  }

  private addUrl(url: string): void {
    try {
      const headers = { 'content-type': 'application/json' };
      const action = parseUrlAction({ url, method: 'POST', headers }, '.');
      this.secrets.push(url, action.url);
      this.add('url', ({ args, signal }) => post(action, args, signal));
    } catch {
      this.refuse('url', 'must be a valid address that starts with http:// or https://.');
    }
  }

  private addNamed(name: string, handlers: Readonly<Record<string, unknown>>): void {
    const known = Object.keys(handlers);
    const reason = `names "${name}", which is not in "handlers".${didYouMean(name, known)}`;
    if (known.includes(name)) this.add('handler', handlers[name] as AnyHandler);
    else this.refuse('handler', reason);
  }

  private add(channel: keyof AlertOptions, send: AnyHandler<Alert>): void {
    const name = ALERT_TASK + channel;
    this.handlerNames.set(channel, name);
    this.handlers[name] = send as AnyHandler;
  }

  private refuse(channel: keyof AlertOptions, reason: string): void {
    const message = `The option "alerts.${channel}" ${reason}`;
    this.refusals.set(channel, message);
    this.problems.push({ level: 'error', kind: 'definition', message });
  }
}

/** A redirect is a failure, since following it would turn the POST into a GET and lose the alert. */
async function post(action: UrlAction, alert: Alert, signal: AbortSignal): Promise<void> {
  const request = { ...action, body: JSON.stringify(alert) };
  const response = await requestOnce(request, signal).catch((error) => {
    throw new Error(
      `The address in "alerts.url" could not be reached: ${describeNetworkError(error)}.`,
    );
  });
  response.destroy();
  const { statusCode = 0 } = response;
  if (statusCode < 200 || statusCode > 299) {
    throw new Error(`The address in "alerts.url" answered ${statusCode}.`);
  }
}
