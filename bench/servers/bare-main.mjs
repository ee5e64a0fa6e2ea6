import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const [port, dir] = process.argv.slice(2);
const { type, frames } = JSON.parse(readFileSync(`${dir}/reply.json`, 'utf8'));
const body = Buffer.from(frames.join(''));
const headers = { 'content-type': type, 'content-length': body.length };

createServer((request, response) => {
  request.on('end', () => response.writeHead(200, headers).end(body)).resume();
}).listen(Number(port), '127.0.0.1');
