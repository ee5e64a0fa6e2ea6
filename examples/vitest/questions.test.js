import { test } from 'vitest';
import { checkout } from './agent.js';

// Concurrent tests share the agent's one client, and each call still reaches the cassette of its own test.
test.concurrent.for([
  ['shipping', 'When do you ship?', 'two days'],
  ['payment', 'Can I pay by card?', 'cards'],
])('answers about %s', async ([, question, words], { expect }) => {
  expect(await checkout(question)).toContain(words);
});
