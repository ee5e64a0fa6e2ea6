// The traffic: OpenAI chat completions, the same on every run.
import { createHash } from 'node:crypto';

/** Where a request gets a new UUID each time that it is sent. */
export const FRESH_ID = '<<fresh id>>';

const WORDS = (
  'the a of to and in that is for it with as on be this order cart price coupon total customer test file function ' +
  'returns value when should never always change before after read write check error result list each first small'
).split(' ');

/** Lines made by `line(word)` up to a length. The words follow from the seed. */
function lines(seed, length, line) {
  let state = seed + 1;
  const word = () => {
    state = (state * 48271) % 2147483647;
    return WORDS[state % WORDS.length];
  };
  let text = '';
  while (text.length < length) text += line(word);
  return text.slice(0, length);
}

export const prose = (seed, length) =>
  lines(seed, length, (word) => `${Array.from({ length: 14 }, word).join(' ')}.\n`);
const code = (seed, length) =>
  lines(seed, length, (word) => {
    const head = `// ${word()} ${word()} ${word()} ${word()}\nexport function ${word()}_${word()}(${word()}) {\n`;
    return `${head}  if (${word()}.${word()} === "${word()}") return ${word()}[0] / 100;\n}\n\n`;
  });

const TOOLS = Array.from({ length: 20 }, (_, index) => {
  const properties = ['path', 'query', 'limit'].map((name, at) => [
    name,
    { type: 'string', description: prose(index * 3 + at, 100) },
  ]);
  const parameters = { type: 'object', properties: Object.fromEntries(properties), required: ['path'] };
  return { type: 'function', function: { name: `tool_${index}`, description: prose(index, 500), parameters } };
});

/** Each question has a tag, and its answer begins with the same one. */
export const tagOf = (number) => `@${String(number).padStart(6, '0')}@`;
export const question = (number) => ({ role: 'user', content: `${tagOf(number)} ${prose(number, 130)}` });

/** A question, a tool call that reads a file, its result, and the answer. */
export function turn(number, folder, fileLength) {
  const [id, file] = [`call_${String(number).padStart(24, '0')}`, `${folder}/src/part-${number}.ts`];
  const call = { id, type: 'function', function: { name: 'tool_0', arguments: JSON.stringify({ path: file }) } };
  return [
    question(number),
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content: `${file}\n${code(number, fileLength)}` },
    { role: 'assistant', content: prose(number, 300) },
  ];
}

export function replyOf(number, content, isStream) {
  const head = { id: `chatcmpl-${String(number).padStart(29, '0')}`, created: 1767225600, model: 'gpt-4o' };
  if (!isStream) {
    const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
    const usage = { prompt_tokens: 60, completion_tokens: 50, total_tokens: 110 };
    return {
      type: 'application/json',
      frames: [JSON.stringify({ ...head, object: 'chat.completion', choices, usage })],
    };
  }
  const event = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const tokens = [tagOf(number), ...content.slice(tagOf(number).length).match(/.{1,4}/gs)];
  const deltas = tokens.map((token) => event({ content: token }));
  const frames = [event({ role: 'assistant', content: '' }), ...deltas, event({}, 'stop'), 'data: [DONE]\n\n'];
  return { type: 'text/event-stream', frames };
}

function exchange(number, request, opening = '') {
  // With the opening, that makes a stream of about 300 events.
  const content = `${tagOf(number)} ${opening}${prose(number, request.stream ? (opening ? 1110 : 1183) : 200)}`;
  const body = JSON.stringify({ model: 'gpt-4o', ...request });
  return { tag: tagOf(number), body, content, reply: replyOf(number, content, request.stream) };
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const chats = (count, options) => () =>
  times(count, (number) =>
    exchange(number, { messages: [{ role: 'system', content: prose(0, 60) }, question(number)], ...options }),
  );

/** The request of an agent that has had the turns from `first` up to `number`. */
function agentExchange({ first, number, folder, fileLength, session = '' }) {
  const system = `${prose(1, 10_000)}\nWorking directory: ${folder}\n${session}${prose(2, 10_000)}`;
  const history = times(number - first, (index) => turn(first + index, folder, fileLength)).flat();
  const messages = [{ role: 'system', content: system }, ...history, question(number)];
  return exchange(
    number,
    { messages, tools: TOOLS, stream: true },
    `I changed ${folder}/src/part-${first}.ts so that `,
  );
}

const agents = (count, turns, options) => (folder) =>
  times(count, (index) => agentExchange({ first: index * 1000, number: index * 1000 + turns, folder, ...options }));

/** Tests with a cassette each, of a small agent: a system prompt of 2 KB, and five tools. */
const suite = (tests, turns) => (folder) =>
  times(tests * turns, (number) => {
    const first = number - (number % turns);
    const system = { role: 'system', content: `${prose(1, 2000)}\nWorking directory: ${folder}` };
    const history = times(number - first, (index) => turn(first + index, folder, 600)).flat();
    const request = { messages: [system, ...history, question(number)], tools: TOOLS.slice(0, 5), stream: true };
    return { ...exchange(number, request), cassette: `test-${first / turns}` };
  });

/** A conversation in which each turn adds a picture of 200 KB. */
const screenshots = (turns) => (folder) => {
  const steps = times(turns, (number) => {
    const data = createHash('shake256', { outputLength: 150_000 }).update(`${number}`).digest('base64');
    const picture = { type: 'image_url', image_url: { url: `data:image/png;base64,iVBORw0KGgoA${data}` } };
    return [{ role: 'user', content: [picture] }, question(number), { role: 'assistant', content: prose(number, 300) }];
  });
  const system = { role: 'system', content: `${prose(1, 2000)}\nWorking directory: ${folder}` };
  return times(turns, (number) =>
    exchange(number, { messages: [system, ...steps.slice(0, number + 1).flat()].slice(0, -1), stream: true }),
  );
};

const conversation = (turns, fileLength) => (folder) =>
  times(turns, (number) => agentExchange({ first: 0, number, folder, fileLength }));

const inOwnCassettes = (exchanges) => (folder) =>
  exchanges(folder).map((each, index) => ({ ...each, cassette: `test-${index}` }));

/** `exchanges(folder)` gives `{ tag, body, content, reply, cassette? }` for a project in that folder. */
export const WORKLOADS = {
  suite: { exchanges: suite(300, 3), isMoved: true },
  '120-turns': { exchanges: conversation(120, 2300), isMoved: true },
  screenshots: { exchanges: screenshots(25), isMoved: true },
  unrelated: { exchanges: inOwnCassettes(agents(200, 10, { fileLength: 4500 })), isMoved: true },
  small: { exchanges: chats(200) },
  stream: { exchanges: chats(200, { stream: true }) },
  agent: { exchanges: agents(200, 10, { fileLength: 4700 }) },
  huge: { exchanges: agents(20, 100, { fileLength: 8100 }) },
  many: { exchanges: chats(10_000) },
  moved: { exchanges: agents(200, 10, { fileLength: 4700, session: `Session: ${FRESH_ID}\n` }), isMoved: true },
  conversation: {
    exchanges: conversation(100, 1050),
    isMoved: true,
  },
  '100k-recordings': { exchanges: chats(100_000) },
  '1000-turns': {
    exchanges: conversation(1000, 300),
    isMoved: true,
  },
  '30mb-request': { exchanges: agents(2, 1000, { fileLength: 27_000 }), isMoved: true },
  '50k-events': {
    exchanges: (folder) =>
      times(5, (number) =>
        exchange(
          number,
          { messages: [{ role: 'system', content: `Working directory: ${folder}` }, question(number)], stream: true },
          `${folder}/src/part-${number}.ts is now ${code(number, 200_000)}`,
        ),
      ),
    isMoved: true,
  },
};
