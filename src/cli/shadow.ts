import type { Config } from '../app/config/resolve.js';
import type { RepriseProxy } from '../app/proxy.js';

/** Reports on the candidate model, if there is one. Returns false if it fails the gate. */
export const closeShadow = async (config: Config, { kit: { shadow } }: RepriseProxy): Promise<boolean> =>
  !shadow || (await import('../kit/evals/commands/shadow-result.js')).tellShadow(config, shadow.report());
