import { RepriseError } from '../core/error.js';
import type { Tally } from '../take/tally.js';
import { authorityOf, type Endpoint, isListed, isLocal } from '../upstream/endpoint.js';

export type HostNotices = Pick<Tally, 'error' | 'leftOut'>;

export const nameOfHost = (endpoint: Endpoint): string => authorityOf(endpoint).replace(/:(?:443|80)$/, '');

/**
 * Throws if a call to a host without a route is not allowed, which is the case in replay unless it is local or listed.
 */
export function admitOtherHost(endpoint: Endpoint, allowed: string[], isReplay: boolean, notes: HostNotices): void {
  if (isLocal(endpoint.host) || isListed(allowed, endpoint)) return;
  const name = nameOfHost(endpoint);
  const advice = `Record it with --hosts ${name}, or let it through with --allow-host ${name}.`;
  if (isReplay)
    throw new RepriseError(
      'forbidden',
      `A call to ${name} was refused: it is in no route, and this is replay. ${advice}`,
    );
  notes.leftOut(name, `${name} is in no route, so replay will refuse it. ${advice}`);
}
