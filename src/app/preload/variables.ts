import { createRequire } from 'node:module';
import path from 'node:path';
import type { Environment } from '../../core/exchange.js';
import type { CaptureSettings } from '../../server/capture.js';

// The installed files, not copies: a daemon that outlives the run could start no Node once a copy had been removed.
const nodePreload = (): string => createRequire(import.meta.url).resolve('#hook');

/** PYTHONPATH with our sitecustomize.py first, as Python loads only one. It then loads the user's own. */
export function withPythonPreload(pythonPath = ''): string {
  const folder = path.join(path.dirname(nodePreload()), 'python');
  const others = pythonPath ? pythonPath.split(path.delimiter).filter((each) => each !== folder) : [];
  return [folder, ...others].join(path.delimiter);
}

/** What to add to `env`, so that each Node and Python process loads the hook. Without `capture`, none is hooked. */
export function hookVariables(capture: CaptureSettings | undefined, env: Environment): Environment {
  if (!capture) return { REPRISE_CAPTURE: undefined };
  // Before the user's own preloads, which may keep `fetch` or make a client.
  const option = `--require ${JSON.stringify(nodePreload())}`;
  const { NODE_OPTIONS = '' } = env;
  return {
    REPRISE_CAPTURE: JSON.stringify(capture),
    NODE_OPTIONS: NODE_OPTIONS.includes(option) ? NODE_OPTIONS : `${option} ${NODE_OPTIONS}`.trim(),
    PYTHONPATH: withPythonPreload(env.PYTHONPATH),
  };
}
