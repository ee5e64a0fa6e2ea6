import OpenAI from 'openai';

const ALLOWED = /^(?:ls|pwd|df)(?: [\w./-]+)*$/;
const parameters = { type: 'object', properties: { command: { type: 'string' } }, required: ['command'] };
const tools = [{ type: 'function', function: { name: 'shell', description: 'Run a command', parameters } }];

function useTool({ name, arguments: text }, shell) {
  if (name !== 'shell') return `Error: there is no tool "${name}".`;
  let command;
  try {
    ({ command } = JSON.parse(text));
  } catch {
    return 'Error: the arguments are not JSON.';
  }
  if (typeof command !== 'string') return 'Error: "command" must be a string.';
  return ALLOWED.test(command) ? shell(command) : 'Denied: that command is not allowed.';
}

/** `shell(command)` runs a command and gives its output. */
export async function assist(question, shell) {
  const openai = new OpenAI({ maxRetries: 2 });
  const messages = [{ role: 'user', content: question }];
  for (let turn = 0; turn < 5; turn++) {
    const { message } = (await openai.chat.completions.create({ model: 'gpt-4o', messages, tools })).choices[0];
    if (!message.tool_calls) return message.content;
    messages.push(message);
    for (const call of message.tool_calls)
      messages.push({ role: 'tool', tool_call_id: call.id, content: useTool(call.function, shell) });
  }
  return 'I give up.';
}
