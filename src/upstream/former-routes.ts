import { ROUTES } from './routes.js';

/** A host without a route is recorded under its own name. That may have been before the host got one. */
const BY_HOST = new Map(
  [...ROUTES].flatMap(([route, { url }]) => (typeof url === 'string' ? [[url.replace('https://', ''), route]] : [])),
);

/** The route at which a request arrives today that was recorded at `route`. */
export const presentRouteOf = (route: string): string => BY_HOST.get(route) ?? route;
