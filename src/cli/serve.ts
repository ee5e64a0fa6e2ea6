import type { Config } from '../app/config/resolve.js';
import { DEFAULT_PORT } from '../app/config/sdk-variables.js';
import { UNTIL_STOPPED } from '../app/lifetime.js';
import { RepriseProxy } from '../app/proxy.js';
import { RunLog } from '../app/run-log.js';
import { recordCommand } from '../app/terminal/record-command.js';
import { tellSummary } from '../app/terminal/result.js';
import { onStopSignal } from '../app/terminal/signals.js';
import { shown } from '../core/files.js';
import { causeText } from '../diagnose/miss-text.js';
import { concludeRun } from './verdict.js';

/** Clients are pointed at the port that `--port 0` found, so the next proxy must have that one. */
function withPort(flags: string[], url: string): string[] {
  const others = flags.filter((word, index) => !/^--port(?:=|$)/.test(word) && flags[index - 1] !== '--port');
  return [...others, '--port', new URL(url).port];
}

export async function serve(config: Config, flags: string[]): Promise<number> {
  const proxy: RepriseProxy = await RepriseProxy.start(config, {
    lifetime: UNTIL_STOPPED,
    triesCandidate: true,
    ownsProcess: true,
    defaultPort: DEFAULT_PORT,
    onCause: (cause, log) => log?.warn({ cause: cause.id }, causeText(cause, proxy.recordAgain())),
  });
  const invocation = { env: config.env, flags: config.port === 0 ? withPort(flags, proxy.url) : flags };
  proxy.recordAgain = () => recordCommand(invocation, (text) => proxy.redact(text));
  const log = new RunLog(proxy, config, { kind: 'serve' });
  const stopped = new Promise<void>((resolve) => {
    let isStopping = false;
    onStopSignal(() => {
      if (isStopping) proxy.hurry();
      isStopping = true;
      resolve();
    });
  });
  const { url } = proxy;
  const reach = ['0.0.0.0', '::'].includes(config.host) ? ' and every other address of this machine,' : '';
  proxy.log?.info(
    { url, mode: config.mode },
    `listening on ${url}${reach} in ${config.mode} mode, cassettes in ${shown(proxy.run.store.dir)}`,
  );
  proxy.log?.info({}, `point a client at it, as in OPENAI_BASE_URL=${proxy.baseUrl('openai')}`);
  proxy.log?.info({}, `watch it at ${url}/_reprise/`);
  await stopped;
  await proxy.stop();
  return (await concludeRun(config, proxy, log, (report) => tellSummary(config, report, proxy.recordAgain()))) ? 0 : 1;
}
