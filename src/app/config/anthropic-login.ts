// With no key in a variable, Anthropic's SDKs log in with a profile, or by workload identity federation.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../core/exchange.js';
import { ifReadable } from '../../core/files.js';
import { decodeFile } from '../../core/text.js';

/** The profile that the SDKs would take. `config` is the text of its file, and empty if there is none. */
export function anthropicProfile(env: Environment): { name: string; config: string } {
  const settings =
    (process.platform === 'win32' ? env.APPDATA : env.XDG_CONFIG_HOME) || path.join(env.HOME ?? '', '.config');
  const folder = env.ANTHROPIC_CONFIG_DIR || path.join(settings, 'anthropic');
  const read = (...names: string[]): string =>
    ifReadable(() => decodeFile(readFileSync(path.join(folder, ...names)), false), '');
  const name = env.ANTHROPIC_PROFILE || read('active_config').trim() || 'default';
  return { name, config: read('configs', `${name}.json`) };
}

export function hasAnthropicLogin(env: Environment): boolean {
  const hasIdentity = env.ANTHROPIC_IDENTITY_TOKEN || env.ANTHROPIC_IDENTITY_TOKEN_FILE;
  const isFederated = hasIdentity && env.ANTHROPIC_FEDERATION_RULE_ID && env.ANTHROPIC_ORGANIZATION_ID;
  return !!(isFederated || anthropicProfile(env).config);
}
