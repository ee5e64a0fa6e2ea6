// Each cloud's SDK as its own manual shows it, with nothing said of a proxy.
import assert from 'node:assert';
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import { AzureOpenAI } from 'openai';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const { env } = process;
for (const name of ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME', 'ANTHROPIC_BEDROCK_BASE_URL', 'ANTHROPIC_VERTEX_BASE_URL'])
  assert(env[name].startsWith(env.REPRISE_URL));
assert.equal(`http://${env.GCE_METADATA_IP}`, env.REPRISE_URL);

const said = {};
const input = { modelId: process.argv[2], messages: [{ role: 'user', content: [{ text: 'Hi' }] }] };
const bedrock = new BedrockRuntimeClient();
said.converse = (await bedrock.send(new ConverseCommand(input))).output.message.content[0].text;
said.converseStream = '';
for await (const event of (await bedrock.send(new ConverseStreamCommand(input))).stream)
  said.converseStream += event.contentBlockDelta?.delta.text ?? '';

const messages = [{ role: 'user', content: 'Hi' }];
const ask = { model: 'eu.anthropic.claude-v1:0', max_tokens: 9, messages };
said.anthropicBedrock = await new AnthropicBedrock().messages.stream(ask).finalText();

const claude = new AnthropicVertex({ projectId: 'shop', region: 'us-east5' });
said.anthropicVertex = (await claude.messages.create({ ...ask, model: 'claude' })).content.at(-1).text;
const google = new GoogleGenAI({ vertexai: true, project: 'shop', location: 'europe-west4' });
said.vertex = (await google.models.generateContent({ model: 'gemini', contents: 'Hi' })).text;

const apiVersion = '2024-10-21';
const chat = async (client) => (await client.chat.completions.create({ model: 'gpt', messages })).choices[0].message;
said.azure = (await chat(new AzureOpenAI({ apiVersion }))).content;
const endpoint = env.AZURE_OPENAI_ENDPOINT;
said.azureEndpoint = (await chat(new AzureOpenAI({ apiVersion, endpoint, baseURL: null }))).content;
const { output } = await new AzureOpenAI({ apiVersion }).responses.create({ model: 'gpt', input: 'Hi' });
said.azureResponses = output.at(-1).content[0].text;
console.log(JSON.stringify(said));
