import { RepriseProxy } from '../app/proxy.js';
import { summaryText } from '../app/summary.js';
import type { Config } from '../config/resolve.js';
import { DEFAULT_PORT } from '../config/sdk-variables.js';
import { shown } from '../store/trajectory-file.js';
import { causeText } from '../take/miss-text.js';
import { tell } from './output.js';

const RECORD_AGAIN = 'reprise serve --mode auto';

export async function serve(config: Config): Promise<number> {
  const proxy = await RepriseProxy.start(config, {
    isEndless: true,
    defaultPort: DEFAULT_PORT,
    onCause: (cause, log) => log?.warn({ cause: cause.number }, causeText(cause, RECORD_AGAIN)),
  });
  const stopped = new Promise<void>((resolve) => {
    let isStopping = false;
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.on(signal, () => {
        if (isStopping) proxy.hurry();
        isStopping = true;
        resolve();
      });
    }
  });
  const { url } = proxy;
  proxy.log?.info(
    { url, mode: config.mode },
    `listening on ${url} in ${config.mode} mode, cassettes in ${shown(config.dir)}`,
  );
  proxy.log?.info({}, `point a client at it, as in OPENAI_BASE_URL=${proxy.baseUrl('openai')}`);
  await stopped;
  const report = await proxy.stop();
  if (config.logFormat === 'json')
    proxy.log?.[report.ok ? 'info' : 'error']({ counts: report.counts }, summaryText(report, RECORD_AGAIN));
  else if (proxy.log || !report.ok) tell(summaryText(report, RECORD_AGAIN));
  return report.ok ? 0 : 1;
}
