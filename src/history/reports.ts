import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf, RepriseError } from '../core/error.js';
import { hasNoRoom, makeFolder, shown } from '../core/files.js';
import { fenced, plain } from '../core/markdown.js';
import { oneLine, plural, printable } from '../core/text.js';
import { failingFirst, outcomesText, testCells, totalsText } from './figures.js';
import { type RunRecord, type TestTakes, testsOf, tokensOf } from './run-record.js';

/** GitHub takes 1 MB for a job's summary, and less for a comment. */
const MOST_ROWS = 200;

/** Why a test failed, as far as Reprise knows. */
function faultsOf(run: RunRecord, { last }: TestTakes): string[] {
  const causes = run.causes.filter(({ number }) => last.causes.includes(number));
  return [...causes.map(({ text }) => text), ...last.errors];
}

/** Why a run did not pass, beyond what its tests' failures explain. */
function ownFaults(run: RunRecord, tests: TestTakes[]): string[] {
  const reported = new Set(tests.flatMap(({ last }) => last.errors));
  const errors = run.errors.filter((error) => !reported.has(error));
  if (run.status === 'aborted' || run.status === 'running') return ['The run did not finish.', ...errors];
  if (run.status === 'passed' || tests.some(({ verdict }) => verdict === 'failed')) return errors;
  const exit = run.exitCode ? [`The command exited with ${run.exitCode}.`] : [];
  return [...exit, ...run.causes.map(({ text }) => text), ...errors];
}

const xml = (text: string): string =>
  printable(text)
    .replace(/[\ufffe\uffff\p{Surrogate}]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function tag(name: string, attributes: Record<string, string | number>, inner = ''): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${xml(oneLine(`${value}`))}"`);
  return `<${name}${pairs.join('')}${inner ? `>${inner}</${name}>` : '/>'}`;
}

function junit(run: RunRecord): string {
  const tests = [...testsOf(run).values()];
  const seconds = (ms: number): string => (ms / 1000).toFixed(3);
  const problem = (name: string, faults: string[]): string =>
    tag(name, { message: faults[0]?.split('\n')[0] ?? 'The test failed.' }, xml(faults.join('\n\n')));
  const cases = tests.map((tries) => {
    const { last, verdict } = tries;
    const ending = {
      passed: '',
      skipped: '<skipped/>',
      failed: problem('failure', faultsOf(run, tries)),
      unfinished: problem('error', ['The test gave no result.']),
    }[verdict];
    const names = { classname: last.test?.file ?? 'cassettes', name: last.test?.title ?? last.cassette };
    const output = tag('system-out', {}, `${outcomesText(last)}; ${plural(tokensOf(last), 'token')}`);
    return tag('testcase', { ...names, time: seconds(last.ms) }, ending + output);
  });
  const own = ownFaults(run, tests);
  if (own.length) cases.push(tag('testcase', { classname: 'reprise', name: 'run', time: 0 }, problem('error', own)));
  const count = (verdict: string): number => tests.filter((each) => each.verdict === verdict).length;
  const totals = {
    name: 'reprise',
    tests: cases.length,
    failures: count('failed'),
    errors: count('unfinished') + (own.length ? 1 : 0),
    time: seconds(run.ms),
  };
  const attributes = { ...totals, skipped: count('skipped'), timestamp: run.startedAt.slice(0, 19) };
  const suite = tag('testsuite', attributes, `\n${cases.map((line) => `${line}\n`).join('')}`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${tag('testsuites', totals, `\n${suite}\n`)}\n`;
}

function markdown(run: RunRecord): string {
  const tests = failingFirst(run);
  const rows = tests.slice(0, MOST_ROWS).map((test) => `| ${[plain(test.name), ...testCells(test)].join(' | ')} |`);
  const where = [run.branch, run.commit?.slice(0, 7)].filter(Boolean).join(' at ');
  const faults = new Set([...run.causes.map(({ text }) => text), ...run.errors, ...ownFaults(run, tests)]);
  const parts = [
    `## ${run.status === 'passed' ? '✓' : '✗'} Reprise: ${run.status}`,
    totalsText(run, where && ` on ${plain(where)}`),
    ...[...faults].slice(0, MOST_ROWS).map((text) => fenced(text)),
    run.unrecorded.length && `These went live and got no recording:\n\n${fenced(run.unrecorded.join('\n'))}`,
    rows.length && ['| Test | Result | Exchanges | Tokens | Time |', '|---|---|---|--:|--:|', ...rows].join('\n'),
    tests.length > MOST_ROWS && `… and ${tests.length - MOST_ROWS} more.`,
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

const WRITERS: Record<string, (run: RunRecord) => string> = {
  '.json': (run) => `${JSON.stringify(run, null, 2)}\n`,
  '.xml': junit,
  '.md': markdown,
};

/** The file's extension chooses the format. */
export function writeReport(file: string, run: RunRecord): void {
  const writer = WRITERS[path.extname(file).toLowerCase()];
  if (!writer)
    throw new RepriseError('bad_usage', `The report ${file} must end in .json, .xml (JUnit) or .md (Markdown).`);
  try {
    makeFolder(path.dirname(file));
    writeFileSync(file, writer(run));
  } catch (error) {
    // Half a report could be taken for a run with fewer failures.
    if (hasNoRoom(error)) rmSync(file, { force: true });
    throw new RepriseError('save_failed', `Cannot write the report ${shown(file)}: ${messageOf(error)}.`);
  }
}
