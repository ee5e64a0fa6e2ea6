import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import OpenAI from 'openai';
import { useReprise } from 'reprise-proxy/node-test';
import { checkout } from './agent.js';

// Concurrent tests share process.env, so each gives its client its own base URL.
describe('answers', { concurrency: true }, () => {
  for (const [topic, question, words] of [
    ['shipping', 'When do you ship?', /two days/],
    ['payment', 'Can I pay by card?', /cards/],
  ]) {
    test(`about ${topic}`, async (t) => {
      const reprise = await useReprise(t);
      const openai = new OpenAI({ baseURL: reprise.baseUrl('openai') });
      assert.match(await checkout(question, openai), words);
    });
  }
});
