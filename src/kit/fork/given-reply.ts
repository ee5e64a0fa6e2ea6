import { parseYaml } from '../../app/config/document.js';
import { messageOf, RepriseError } from '../../core/error.js';
import { isObject } from '../../core/json.js';
import { schemaFault } from '../../core/validate.js';
import type { ScriptedReply } from '../../script/scripted-reply.js';

const SCRIPT_FIELDS = ['toolCalls', 'text', 'json', 'refusal', 'reasoning'];

function objectIn(text: string): unknown {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    return parseYaml(text);
  } catch (error) {
    if (!text.includes('toolCalls')) return undefined;
    throw new RepriseError('bad_usage', `--reply is neither JSON nor YAML: ${messageOf(error).split(/:?\n/)[0]}.`);
  }
}

/** Reads `--reply`. An object with a field of a script's reply is one; anything else is the model's text. */
export function givenReply(text: string): ScriptedReply {
  const reply = objectIn(text);
  if (!isObject(reply) || !SCRIPT_FIELDS.some((field) => field in reply)) return { text };
  const fault = schemaFault('script', { rules: [{ reply }] });
  if (!fault) return reply as ScriptedReply;
  throw new RepriseError(
    'bad_usage',
    `${fault.replace('rules[0].reply', '--reply')}. If the model is to answer with this JSON, write {"json": …} around it.`,
  );
}
