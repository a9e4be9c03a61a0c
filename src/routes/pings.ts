import type { Gate } from '../gate.js';
import { PING_HEADER } from '../model/ping.js';
import type { Route } from './route.js';

/** Adds, for a request of `keepAwake`, the proof that the site itself has answered. */
export function answeringPings<Native>(gate: Gate, route: Route<Native>): Route<Native> {
  const answer = async (challenge: string, request: Parameters<typeof route>[0]) => {
    const proof = await gate.answerPing(challenge);
    const reply = await route(request);
    return proof ? { ...reply, headers: { ...reply.headers, [PING_HEADER]: proof } } : reply;
  };
  return (request) => {
    const challenge = request.header(PING_HEADER);
    return challenge ? answer(challenge, request) : route(request);
  };
}
