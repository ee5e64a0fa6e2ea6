// Sends requests one at a time, and reads each answer as an SDK would.
import { randomUUID } from 'node:crypto';
import { Agent, request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { BenchError } from './setup.mjs';
import { FRESH_ID } from './workloads.mjs';

export const HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json',
  authorization: 'Bearer bench-key-0123456789abcdef',
  'user-agent': 'reprise-bench',
};
const agent = new Agent({ keepAlive: true });

export const post = (url, body, headers) =>
  new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers: { ...HEADERS, ...headers }, agent }, (response) => {
      readText(response).then(
        (text) => resolve({ status: response.statusCode, headers: response.headers, text }),
        reject,
      );
    })
      .on('error', reject)
      .end(body);
  });

function contentOf(text) {
  if (!text.startsWith('data:')) return JSON.parse(text).choices[0].message.content;
  const events = text.match(/(?<=^data: )\{.*/gm).map((data) => JSON.parse(data));
  return events.map(({ choices }) => choices[0]?.delta.content ?? '').join('');
}

/** Sends each `{ body, content, cassette? }` once and checks its answer. Returns the answers as they came. */
export async function askAll(url, exchanges) {
  const answers = [];
  for (const { body, content, cassette } of exchanges) {
    // Only Reprise has routes in its paths, and cassettes before them.
    const own = cassette ? url.replace('/openai/', `/c/${cassette}/openai/`) : url;
    const { status, text } = await post(own, body.replace(FRESH_ID, randomUUID()));
    if (status !== 200 || contentOf(text) !== content)
      throw new BenchError(
        `${url} should say "${content.slice(0, 200)}", but answered ${status}: ${text.slice(0, 600)}`,
      );
    answers.push(text);
  }
  return answers;
}
