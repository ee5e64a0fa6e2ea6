import { constants } from 'node:os';
import spawn from 'cross-spawn';
import { RepriseProxy } from '../app/proxy.js';
import { summaryText } from '../app/summary.js';
import type { Config } from '../config/resolve.js';
import { messageOf, RepriseError, systemCode } from '../core/error.js';
import { clip } from '../core/text.js';
import { shown } from '../store/trajectory-file.js';
import { ROUTES } from '../upstream/routes.js';
import { shellWords, tell } from './output.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
/** A command that ends by itself may have left a long generation behind. */
const PATIENCE_MS = 120_000;

const NOTHING_CAME = `
! NO REQUEST REACHED REPRISE. Nothing was recorded or replayed.
  If the command did call a model, it went around the proxy, to the real provider.
  Its client may ignore OPENAI_BASE_URL and the like, or the code may set a base URL of its own.
  Give the client the URL in REPRISE_URL followed by the route, as in $REPRISE_URL/openai/v1.
`;

function recordCommand({ cassette, dir }: Config, command: string[]): string {
  const flags = [
    ...(shown(dir) === 'cassettes' ? [] : ['--dir', shown(dir)]),
    ...(cassette === 'default' ? [] : ['--cassette', cassette]),
  ];
  return `reprise run ${shellWords(['--mode', 'auto', ...flags])} -- ${clip(shellWords(command), 120)}`;
}

/** Runs the command to its end, and gives the code that a shell would. */
function runCommand(
  [program = '', ...words]: string[],
  proxy: RepriseProxy,
): Promise<{ code: number; hasStarted: boolean }> {
  const child = spawn(program, words, { stdio: 'inherit', env: { ...process.env, ...proxy.env } });
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (child.exitCode !== null || child.signalCode) proxy.hurry();
      // A terminal sends these two to the command as well, and many programs take a second one as "abort".
      else if (!process.stdin.isTTY || (signal !== 'SIGINT' && signal !== 'SIGQUIT')) child.kill(signal);
    });
  }
  return new Promise((resolve) => {
    child.on('exit', (code, signal) =>
      resolve({ code: code ?? 128 + constants.signals[signal as NodeJS.Signals], hasStarted: true }),
    );
    child.on('error', (error) => {
      const isMissing = systemCode(error) === 'ENOENT';
      tell(
        `reprise: Cannot start ${shellWords([program])}: ${isMissing ? 'there is no such command' : messageOf(error)}. [command_failed]`,
      );
      resolve({ code: isMissing ? 127 : 126, hasStarted: false });
    });
  });
}

export async function run(config: Config, command: string[]): Promise<number> {
  const unknown = config.routes?.find((route) => !ROUTES.has(route) && !config.upstream[route]);
  if (unknown)
    throw new RepriseError(
      'bad_usage',
      `--routes names "${unknown}", which is none of ${[...ROUTES.keys()].join(', ')}.`,
    );
  const proxy = await RepriseProxy.start(config, { isEndless: false, defaultPort: 0 });
  const { code, hasStarted } = await runCommand(command, proxy);
  const report = await proxy.stop(code > 128 ? 1000 : PATIENCE_MS);
  if (!hasStarted) return code;
  if (!Object.values(report.counts).some(Boolean)) tell(NOTHING_CAME);
  else if (proxy.log || !report.ok || report.unrecorded.length)
    tell(`\n${summaryText(report, recordCommand(config, command))}`);
  return code || (report.ok ? 0 : 1);
}
