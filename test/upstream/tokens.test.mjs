import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { GoogleGenAI } from '@google/genai';
import { OAuth2Client } from 'google-auth-library';
import { AzureOpenAI } from 'openai';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';
import { cloud } from './cloud.mjs';

const TOKEN = 'a-made-up-access-token';
const messages = [{ role: 'user', content: 'Hi' }];
const authOf = (token) => new OAuth2Client({ credentials: { access_token: token } });

test.each(
  Object.entries({
    'Entra ID'(url, token) {
      const options = { apiVersion: '1', apiKey: '', azureADTokenProvider: async () => token };
      const client = new AzureOpenAI({ ...options, endpoint: `${url}/azure`, baseURL: null });
      return client.chat.completions.create({ model: 'gpt', messages });
    },
    GoogleGenAI(url, token) {
      const options = { googleAuthOptions: { authClient: authOf(token) }, httpOptions: { baseUrl: `${url}/vertex` } };
      const { models } = new GoogleGenAI({ vertexai: true, project: 'shop', location: 'global', ...options });
      return models.generateContent({ model: 'gemini', contents: 'Hi' });
    },
    AnthropicVertex(url, token) {
      const options = { projectId: 'shop', region: 'global', authClient: authOf(token), baseURL: `${url}/vertex/v1` };
      return new AnthropicVertex(options).messages.create({ model: 'claude', max_tokens: 9, messages });
    },
  }),
)('%s records with a real token, and replays with a fixed one', async (_, call) => {
  const box = await sandbox(cloud);
  await call((await box.open('auto')).url, TOKEN);
  const proxy = await box.open('replay');
  await call(proxy.url, 'none');
  expect(proxy.report().counts.replayed).toBe(1);
  expect(box.upstream.seen.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${TOKEN}`]);
  expect(Object.values(box.files()).join()).not.toContain(TOKEN);
});
