import type { Config } from '../../../app/config/resolve.js';
import { withStore } from '../../../app/open-store.js';
import { print, printJson } from '../../../app/terminal/output.js';
import { cassetteName, cassettesUnder } from '../../../app/terminal/select.js';
import { clip, firstDifference, oneLine, plural } from '../../../core/text.js';
import { type DriftReport, mcpDrift, recordingsOf } from '../eval/mcp/drift.js';
import type { Drift } from '../eval/mcp/survey.js';
import type { EvalFlags } from './eval-plan.js';
import { type EvalResult, reportEval } from './eval-reports.js';

const MOST_SHOWN = 5;
const LINE_KIND: Record<Drift['kind'], string> = {
  added: 'is new',
  removed: 'is gone',
  changed: 'has another definition',
  result: 'gives another result for',
  instructions: 'has other instructions',
};

function driftLines({ tool = 'The server', kind, arguments: given, changes, cassettes }: Drift): string[] {
  const call = given === undefined ? '' : ` ${clip(JSON.stringify(given), 100)}`;
  return [
    `✗ ${tool} ${LINE_KIND[kind]}${call}  [${clip(cassettes.join(', '), 100)}]`,
    ...changes
      .slice(0, MOST_SHOWN)
      .flatMap(({ path, before = '(none)', after = '(none)' }) => [
        `  ${path}`,
        ...firstDifference(before, after).map((line) => `    ${line}`),
      ]),
    ...(changes.length > MOST_SHOWN ? [`  … and ${changes.length - MOST_SHOWN} more`] : []),
  ];
}

function driftText({ ok, server, tools, calls, drifts, skipped, errors }: DriftReport): string {
  const names = new Set(drifts.flatMap(({ tool }) => tool ?? []));
  const instructions = drifts.some(({ kind }) => kind === 'instructions') ? 'the instructions and ' : '';
  const drifted = instructions + plural(names.size, 'tool');
  return [
    ...drifts.flatMap(driftLines),
    ...errors.map((error) => `✗ ${error}`),
    ...skipped.map(({ tool, reason, calls }) => `! ${tool}: ${plural(calls, 'call')} not compared: ${reason}`),
    `${ok ? '✓' : '✗'} ${server}: ${drifted} drifted. Compared ${plural(tools, 'definition')} and ${plural(calls, 'result')}.`,
  ]
    .map(oneLine)
    .join('\n');
}

/** `reprise eval --mcp`. Without `names` it takes every cassette. */
export async function evalMcp(
  config: Config,
  server: string,
  names: string[],
  command: string[],
  flags: EvalFlags,
): Promise<EvalResult['status']> {
  const start = Date.now();
  const byCassette = await withStore(config, (store) => {
    const chosen = names.length ? names.map((name) => cassetteName(config.dir, name)) : [undefined];
    return recordingsOf(store, [...new Set(chosen.flatMap((name) => cassettesUnder(store, name)))], server);
  });
  const report = await mcpDrift(config, server, byCassette, command);
  const unlessOk = report.drifts.length ? 'failed' : 'incomplete';
  const outcome: EvalResult = { status: report.ok ? 'passed' : unlessOk, failures: [] };
  const result = reportEval({ ...report, ...outcome }, driftText(report), start, flags.report);
  if (flags.json) printJson(result);
  else print(driftText(report));
  return result.status;
}
