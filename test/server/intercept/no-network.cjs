// Should a call slip past the proxy, its host cannot be found.
const dns = require('node:dns');
const { lookup } = dns;
dns.lookup = (host, ...rest) =>
  /^(?:localhost|127\.0\.0\.1)$/.test(host) ? lookup(host, ...rest) : rest.at(-1)(new Error(`looked up ${host}`));
