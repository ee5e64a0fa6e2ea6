// Every client is made at import, as its own manual shows. Each function asks one of them a question.
import { openai } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime';
import { Agent, run, setTracingDisabled } from '@openai/agents';
import { generateText } from 'ai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';

const client = new OpenAI();
const claude = new Anthropic();
const bedrock = new BedrockRuntimeClient({ region: 'eu-west-3' });
const ollama = new Ollama();
const assistant = new Agent({ name: 'Assistant', instructions: 'Be brief.' });
// It is off under NODE_ENV=test.
setTracingDisabled(false);

const messagesOf = (content) => [{ role: 'user', content }];

export const CLIENTS = {
  openai: async (input) => (await client.responses.create({ model: 'gpt-5', input })).output_text,
  anthropic: (text) =>
    claude.messages.stream({ model: 'claude', max_tokens: 99, messages: messagesOf(text) }).finalText(),
  async bedrock(text) {
    const { output } = await bedrock.send(new ConverseCommand({ modelId: 'nova', messages: messagesOf([{ text }]) }));
    return output.message.content[0].text;
  },
  ollama: async (text) => (await ollama.chat({ model: 'llama3', messages: messagesOf(text) })).message.content,
  'ai-sdk': async (prompt) => (await generateText({ model: openai('gpt-5'), prompt })).text,
  'agents-sdk': async (text) => (await run(assistant, text)).finalOutput,
};
