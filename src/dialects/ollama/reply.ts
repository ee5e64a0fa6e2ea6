import type { Reply, Request } from '../../core/exchange.js';
import { at } from '../../core/json.js';
import { CREATED_AT, type Draft, type Renderer } from '../scripting/draft.js';
import { deltasOf, framed, jsonLine, whole } from '../scripting/frames.js';

/** Clients divide by these to show a speed, so they are not zero. */
const DURATIONS = { total_duration: 3e6, load_duration: 1e6, prompt_eval_duration: 1e6, eval_duration: 1e6 };

function render(draft: Draft, { path, body }: Request): Reply {
  const isChat = path.endsWith('/chat');
  const text = draft.text + draft.refusal;
  const calls = draft.calls.map(({ id, name, value }, index) => ({ id, function: { index, name, arguments: value } }));
  const line = (content: string, thinking?: string, tool_calls?: object[]) => ({
    model: draft.model,
    created_at: CREATED_AT,
    ...(isChat ? { message: { role: 'assistant', content, thinking, tool_calls } } : { response: content, thinking }),
    done: false,
  });
  const ending = {
    done: true,
    done_reason: draft.finish === 'length' ? 'length' : 'stop',
    prompt_eval_count: draft.input,
    eval_count: draft.output,
    ...DURATIONS,
  };
  // Ollama parses the model's calls itself, and fails the request if it cannot.
  const broken = draft.calls.find((call) => !call.value);
  const failure = broken && {
    error: `error parsing tool call: raw='${broken.text}', err=unexpected end of JSON input`,
  };
  if (at(body, 'stream') === false) {
    if (failure) return whole(failure, 500);
    return whole({ ...line(text, draft.reasoning || undefined, calls.length ? calls : undefined), ...ending });
  }
  const said = [
    ...deltasOf(draft.reasoning).map((piece) => line('', piece)),
    ...deltasOf(text).map((piece) => line(piece)),
  ];
  if (failure && !said.length) return whole(failure, 500);
  const rest = failure ? [failure] : [...calls.map((call) => line('', undefined, [call])), { ...line(''), ...ending }];
  return framed('lines', [...said, ...rest].map(jsonLine));
}

/** Ollama cannot be made to call a tool. */
export const renderer: Renderer = { callPrefix: 'call_', forcedTools: () => [], render };
