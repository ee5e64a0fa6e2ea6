const { OpenAI } = require('openai');
const { useReprise } = require('reprise-proxy/jest');
const { checkout } = require('./agent.js');

// Concurrent tests share process.env, so each gives its client its own base URL.
test.concurrent.each([
  ['shipping', 'When do you ship?', 'two days'],
  ['payment', 'Can I pay by card?', 'cards'],
])('answers about %s', async (_, question, words) => {
  const reprise = await useReprise();
  const openai = new OpenAI({ baseURL: reprise.baseUrl('openai') });
  expect(await checkout(question, openai)).toContain(words);
});
