// A client that sends exactly what it is told, and may hang up.
import { request } from 'node:http';

/** `leavesAt(text)` sees the body so far. `isWhole` is false if the connection broke or the client left. */
export function rawRequest(url, { method = 'POST', headers, body, leavesAt } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, agent: false }, (reply) => {
      const chunks = [];
      reply.on('error', () => {});
      reply.on('data', (chunk) => {
        chunks.push(chunk);
        if (leavesAt?.(Buffer.concat(chunks).toString())) sent.destroy();
      });
      reply.on('close', () => {
        const bytes = Buffer.concat(chunks);
        const { statusCode: status, headers: received, complete: isWhole } = reply;
        resolve({ status, headers: received, outcome: received['x-reprise'], bytes, text: String(bytes), isWhole });
      });
    });
    sent.on('error', reject).end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  });
}
