import type { IncomingHttpHeaders } from 'node:http';

export const withoutHeaders = (headers: IncomingHttpHeaders, names: RegExp): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !names.test(name)));

export const isEventStream = (headers: IncomingHttpHeaders): boolean =>
  /event-stream/.test(String(headers['content-type']));
