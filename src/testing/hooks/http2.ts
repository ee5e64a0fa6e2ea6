// The AWS SDK calls Bedrock over HTTP/2, which the proxy speaks too.
import http2, { type ClientHttp2Session, type OutgoingHttpHeaders } from 'node:http2';
import { syncBuiltinESMExports } from 'node:module';
import type { Redirect } from './redirect.js';

export function hookHttp2(redirect: Redirect): void {
  const { connect } = http2;
  http2.connect = (authority: string | URL, ...rest: unknown[]): ClientHttp2Session => {
    const { origin } = new URL(authority);
    const open = (proxy?: string): ClientHttp2Session =>
      proxy
        ? connect(proxy, rest.find((each) => typeof each === 'function') as undefined)
        : Reflect.apply(connect, http2, [authority, ...rest]);
    const proxy = redirect({ origin, path: '/' })?.origin;
    const session = open(proxy);
    const request = session.request.bind(session);
    session.request = (headers: OutgoingHttpHeaders = {}, options) => {
      const target = redirect({ origin, path: String(headers[':path'] ?? '/') });
      const sent = target ? { ...headers, ':path': target.path } : headers;
      if (target?.origin === proxy) return request(sent, options);
      // The session was opened for another test, or before any. Its errors reach the caller through the stream.
      const other = open(target?.origin).on('error', () => {});
      return other.request(sent, options).once('close', () => other.close());
    };
    return session;
  };
  syncBuiltinESMExports();
}
