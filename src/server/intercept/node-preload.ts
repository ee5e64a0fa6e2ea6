/** Holds the proxy's URL, with the port for redirected sockets as its path. */
export const PRELOAD_VARIABLE = 'REPRISE_INTERCEPT_URL';
/** In a CONNECT, the local port of the redirected socket that it speaks for. */
export const CLAIM_HEADER = 'x-reprise-socket';
/** Beside it: `pooled` promises to say when the socket passes to another take, and `moved` says so. */
export const REUSE_HEADER = 'x-reprise-reuse';

/**
 * Node ignores HTTPS_PROXY, so each Node process loads this. It works on sockets, below fetch, https, http2 and every
 * copy of undici. A TLS socket cannot write a CONNECT in the clear, so that goes over a second connection.
 */
export const NODE_PRELOAD = String.raw`'use strict';
const { Socket } = require('node:net');
const { connect } = Socket.prototype;
const first = process.env.${PRELOAD_VARIABLE};
// Read each time, because a test's fixture points it at that test's take.
const current = () => process.env.${PRELOAD_VARIABLE} || first;
const LOCAL = /^(?:(?:.+\.)?localhost\.?|(?:::ffff:)?127(?:\.\d{1,3}){3}|::1?|0\.0\.0\.0)$/i;

function claim(proxy, socket, authority, reuse, done) {
  const line = connect.call(new Socket(), Number(proxy.port), proxy.hostname);
  const credentials = Buffer.from(proxy.username + ':' + proxy.password).toString('base64');
  const head = ['proxy-authorization: Basic ' + credentials, '${CLAIM_HEADER}: ' + socket.localPort, 'host: ' + authority];
  if (reuse) head.push('${REUSE_HEADER}: ' + reuse);
  line.write('CONNECT ' + authority + ' HTTP/1.1\r\n' + head.join('\r\n') + '\r\n\r\n');
  const drop = () => line.destroy();
  socket.once('close', drop);
  let reply = '';
  line.setEncoding('utf8').on('data', (text) => (reply += text)).on('error', () => {});
  line.on('close', () => {
    socket.off('close', drop);
    if (reply.startsWith('HTTP/1.1 200')) return done();
    done(Object.assign(new Error(reply.split('\r\n\r\n')[1] || 'Reprise has stopped.'), { code: 'ECONNREFUSED' }));
  });
}

// A pool keeps a socket across tests, so a write waits until the proxy knows which take it is for.
function follow(socket, authority, claimed) {
  for (const name of ['_write', '_writev']) {
    const write = socket[name];
    socket[name] = (...given) => {
      if ((current() || claimed) === claimed) return write.apply(socket, given);
      claimed = current();
      const callback = given.at(-1);
      claim(new URL(claimed), socket, authority, 'moved', (refusal) => (refusal ? callback(refusal) : write.apply(socket, given)));
    };
  }
}

Socket.prototype.connect = function (...given) {
  const args = given.flat();
  const options = typeof args[0] === 'object' ? args[0] || {} : { port: args[0], host: args[1] };
  const { host, port, path } = options;
  const address = current();
  if (!address || path || !host || typeof host !== 'string' || LOCAL.test(host)) return connect.apply(this, given);

  const proxy = new URL(address);
  const { emit } = this;
  // The socket counts as connected only once the proxy has agreed.
  this.emit = (name, ...rest) => {
    if (name === 'close') this.emit = emit;
    if (name !== 'connect') return name !== 'ready' && emit.call(this, name, ...rest);
    const authority = (host.includes(':') ? '[' + encodeURI(host) + ']' : encodeURI(host)) + ':' + Number(port);
    // TLS that is laid over a plain socket writes past it, so only a TLS socket can be followed.
    claim(proxy, this, authority, this.encrypted && 'pooled', (refusal) => {
      if (this.destroyed) return;
      this.emit = emit;
      if (refusal) return this.destroy(refusal);
      if (this.encrypted) follow(this, authority, address);
      this.emit('connect');
      this.emit('ready');
    });
    return true;
  };
  const redirected = { ...options, host: proxy.hostname, port: Number(proxy.pathname.slice(1)) };
  for (const name of ['family', 'localAddress', 'localPort', 'blockList']) delete redirected[name];
  return connect.call(this, redirected, args.find((each) => typeof each === 'function'));
};
`;
