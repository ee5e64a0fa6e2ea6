import { RepriseError } from '../core/error.js';
import type { Tally } from '../take/tally.js';
import { authorityOf, type Endpoint, isListed, isLocal } from '../upstream/endpoint.js';

export type Notes = Pick<Tally, 'error' | 'leftOut'>;

/** Lets a call to a host that is no route's go on, or throws. `origin` is given if it is known. */
export function admitOutside(
  endpoint: Endpoint,
  allowed: string[],
  isReplay: boolean,
  notes: Notes,
  origin?: string,
): void {
  if (isLocal(endpoint.host) || isListed(allowed, endpoint)) return;
  const name = authorityOf(endpoint).replace(/:(?:443|80)$/, '');
  const url = origin ?? `${endpoint.port === 80 ? 'http' : 'https'}://${name}`;
  const advice = `Record it with --upstream NAME=${url}, or let it through with --allow-host ${name}.`;
  if (isReplay)
    throw new RepriseError(
      'forbidden',
      `A call to ${name} was refused: it is in no route, and this is replay. ${advice}`,
    );
  notes.leftOut(name, `${name} is in no route, so replay will refuse it. ${advice}`);
}
