import OpenAI from 'openai';
import { test } from 'reprise-proxy/vitest';
import { checkout } from './agent.js';

// Concurrent tests share process.env, so each gives its client its own base URL.
test.concurrent.for([
  ['shipping', 'When do you ship?', 'two days'],
  ['payment', 'Can I pay by card?', 'cards'],
])('answers about %s', async ([, question, words], { reprise, expect }) => {
  const openai = new OpenAI({ baseURL: reprise.baseUrl('openai') });
  expect(await checkout(question, openai)).toContain(words);
});
