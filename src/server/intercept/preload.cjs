// Node ignores HTTPS_PROXY, so under `--intercept` each Node process preloads this. It works on sockets, below fetch,
// https, http2 and every copy of undici. A TLS socket cannot write a CONNECT in the clear, so the CONNECT goes over a
// second connection, and names the socket by its local port. interceptor.ts is the other end.
'use strict';
const { Socket } = require('node:net');

/** @type {Function} */
const connect = Socket.prototype.connect;
const LOCAL = /^(?:(?:.+\.)?localhost\.?|(?:::ffff:)?127(?:\.\d{1,3}){3}|::1?|0\.0\.0\.0)$/i;

const firstUrl = process.env.REPRISE_INTERCEPT_URL;
/** Read each time, because a test's fixture points it at that test's take. */
const currentUrl = () => process.env.REPRISE_INTERCEPT_URL || firstUrl;

/**
 * Tells the proxy where a redirected socket was going.
 * @param {URL} proxy
 * @param {Socket} socket
 * @param {string} authority As in `example.com:443`.
 * @param {'pooled' | 'moved' | undefined} reuse
 * @param {(refusal?: Error) => void} done
 */
function claim(proxy, socket, authority, reuse, done) {
  const control = new Socket();
  connect.call(control, Number(proxy.port), proxy.hostname);
  const credentials = Buffer.from(`${proxy.username}:${proxy.password}`).toString('base64');
  const head = [
    `proxy-authorization: Basic ${credentials}`,
    `x-reprise-socket: ${socket.localPort}`,
    `host: ${authority}`,
  ];
  if (reuse) head.push(`x-reprise-reuse: ${reuse}`);
  control.write(`CONNECT ${authority} HTTP/1.1\r\n${head.join('\r\n')}\r\n\r\n`);
  const drop = () => control.destroy();
  socket.once('close', drop);
  let reply = '';
  control.setEncoding('utf8').on('data', (text) => {
    reply += text;
  });
  // An error is followed by `close`, which reports it.
  control.on('error', () => {});
  control.on('close', () => {
    socket.off('close', drop);
    if (reply.startsWith('HTTP/1.1 200')) done();
    else done(Object.assign(new Error(reply.split('\r\n\r\n')[1] || 'Reprise has stopped.'), { code: 'ECONNREFUSED' }));
  });
}

/**
 * A pool keeps a socket across tests, so a write waits until the proxy knows which take it is for.
 * @param {Socket} socket
 * @param {string} authority
 * @param {string} claimedUrl
 */
function followTakes(socket, authority, claimedUrl) {
  for (const name of ['_write', '_writev']) {
    const write = Reflect.get(socket, name);
    /** @param {[...unknown[], (error: Error) => void]} given */
    const writeWhenClaimed = (...given) => {
      const url = currentUrl();
      if (!url || url === claimedUrl) return write.apply(socket, given);
      claimedUrl = url;
      const callback = /** @type {(error: Error) => void} */ (given.at(-1));
      claim(new URL(url), socket, authority, 'moved', (refusal) =>
        refusal ? callback(refusal) : write.apply(socket, given),
      );
    };
    Reflect.set(socket, name, writeWhenClaimed);
  }
}

/** @param {unknown[]} given */
Socket.prototype.connect = function (...given) {
  const args = given.flat();
  const options = typeof args[0] === 'object' ? Object(args[0]) : { port: args[0], host: args[1] };
  const { host, port, path } = options;
  const url = currentUrl();
  if (!url || path || !host || typeof host !== 'string' || LOCAL.test(host)) return connect.apply(this, given);

  const proxy = new URL(url);
  const { emit } = this;
  /**
   * The socket counts as connected only once the proxy has agreed.
   * @param {string | symbol} name
   * @param {unknown[]} rest
   */
  this.emit = (name, ...rest) => {
    if (name === 'close') this.emit = emit;
    if (name !== 'connect') return name !== 'ready' && Reflect.apply(emit, this, [name, ...rest]);
    const authority = `${host.includes(':') ? `[${encodeURI(host)}]` : encodeURI(host)}:${Number(port)}`;
    // TLS that is laid over a plain socket bypasses that socket's `_write`, so only a TLS socket can be followed.
    const isTls = Reflect.get(this, 'encrypted');
    claim(proxy, this, authority, isTls ? 'pooled' : undefined, (refusal) => {
      if (this.destroyed) return;
      this.emit = emit;
      if (refusal) {
        this.destroy(refusal);
        return;
      }
      if (isTls) followTakes(this, authority, url);
      this.emit('connect');
      this.emit('ready');
    });
    return true;
  };
  const redirected = { ...options, host: proxy.hostname, port: Number(proxy.pathname.slice(1)) };
  for (const name of ['family', 'localAddress', 'localPort', 'blockList']) delete redirected[name];
  return connect.call(
    this,
    redirected,
    args.find((each) => typeof each === 'function'),
  );
};
