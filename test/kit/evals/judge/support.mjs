import { completion, sendJson } from '../../../support/chat.mjs';

export const TONE = { dimensions: { tone: { question: 'Is it polite?', scale: { 0: 'Rude', 5: 'Polite' } } } };
export const verdict = (score, reason = 'Because.') => JSON.stringify({ tone: { reason, score } });

/** As an agent's model it echoes. As a judge it gives the score that the answer names, as in "worth 4". */
export function agentAndJudge({ json }, response) {
  const last = json.messages.at(-1).content;
  const score = /<answer>.*worth (\d)/s.exec(last)?.[1];
  sendJson(response, completion(json.response_format ? verdict(Number(score)) : `re: ${last}`));
}

/** The steps in each section of a judge's prompt. */
export const sections = (prompt) =>
  Object.fromEntries(
    [...prompt.matchAll(/<(\w+)>\n(.*?)<\/\1>/gs)].map(([, tag, lines]) => [
      tag,
      lines
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    ]),
  );
