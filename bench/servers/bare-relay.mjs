import { Agent, createServer, request } from 'node:http';

const [port, upstream] = process.argv.slice(2);
const agent = new Agent({ keepAlive: true });

createServer((incoming, response) => {
  const { method, url, headers } = incoming;
  const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  incoming.pipe(request(upstream + url, { method, headers, agent }, relay));
}).listen(Number(port), '127.0.0.1');
