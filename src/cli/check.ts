import { ageInMs, type Config } from '../app/config/resolve.js';
import { checkFile, selectFiles } from '../app/hygiene/files.js';
import { countText, type Finding, finding, findingText } from '../app/hygiene/finding.js';
import { UnusedNoise } from '../app/hygiene/unused-noise.js';
import { openRun } from '../app/open-run.js';
import { listed, print, printJson } from '../app/terminal/output.js';
import { launcherFor, Stopped } from '../app/terminal/repeated-launch.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { grouped } from '../core/grouped.js';
import { type Json, mapStrings } from '../core/json.js';
import { plural } from '../core/text.js';
import type { Redactor } from '../redact/redactor.js';
import { NOISE_FILE } from '../store/cassette/name.js';
import { givenFile } from '../trajectory/given-paths.js';

export interface CheckFlags {
  json?: boolean;
  strict?: boolean;
  repeat?: string;
}

interface CheckResult {
  findings: Finding[];
  /** What was looked at, in words and for `--json`. */
  scope: string;
  facts: object;
  notes?: string[];
}

const DEFAULT_MAX_AGE = '180d';
const MOST_RUNS = 1000;

function checkFiles({ dir, maxAge = DEFAULT_MAX_AGE }: Config, given: string[], redactor: Redactor): CheckResult {
  const files = selectFiles(dir, given);
  const oldest = Date.now() - ageInMs(maxAge);
  const noise = given.length ? undefined : new UnusedNoise(dir);
  const findings = files.flatMap((file) => {
    const stored = givenFile(file, dir);
    noise?.see(stored);
    return checkFile(stored, redactor, maxAge, oldest);
  });
  if (files.length) findings.push(...(noise?.findings() ?? []));
  // A commit hook may name only the noise file, which has been read already.
  else if (!given.some((word) => word.endsWith(NOISE_FILE))) {
    const remedy = 'Check --dir, or record with: reprise run -- COMMAND';
    findings.push(finding('empty', given.join(' ') || shown(dir), ['there is no cassette file to check'], remedy));
  }
  return { findings, scope: plural(files.length, 'file'), facts: { files: files.length } };
}

async function checkRuns(config: Config, command: string[], count: string): Promise<CheckResult> {
  const times = /^\d+$/.test(count) ? Number(count) : 0;
  if (times < 2 || times > MOST_RUNS)
    throw new RepriseError('bad_usage', `--repeat must be a whole number from 2 to ${MOST_RUNS}.`);
  if (!command.length) throw new RepriseError('bad_usage', '--repeat needs a command, as in: --repeat 5 -- npm test');
  const { repeat } = await import('../app/hygiene/repeat.js');
  const { findings, runs, notes } = await repeat(config, times, launcherFor('check', command));
  const tests = Math.max(...runs.map((run) => run.tests));
  const scope = `${plural(runs.length, 'run')}${tests ? ` of ${plural(tests, 'test')}` : ''}`;
  return { findings, scope, notes, facts: { runs, notes } };
}

/** `words` are files, or with `--repeat` a command. */
export async function check(config: Config, words: string[], { json, strict, repeat }: CheckFlags): Promise<number> {
  const { redactor } = openRun(config);
  let checked: CheckResult;
  try {
    checked = repeat === undefined ? checkFiles(config, words, redactor) : await checkRuns(config, words, repeat);
  } catch (error) {
    if (error instanceof Stopped) return error.code;
    throw error;
  }
  const findings = checked.findings.map(({ id, kind, severity, ...texts }) => ({
    id,
    kind,
    severity,
    ...(mapStrings(texts as Json, (text) => redactor.text(text)) as typeof texts),
  }));
  const ok = !findings.some(({ severity }) => strict || severity === 'error');
  if (json) printJson({ ok, ...checked.facts, findings });
  else {
    // Each kind is abridged separately, so that many old recordings cannot push a secret off the list.
    for (const own of grouped(findings, ({ kind }) => kind).values())
      print(`${listed(own, findingText).join('\n\n')}\n`);
    for (const note of checked.notes ?? []) print(`Note: ${note}`);
    print(`${ok ? '✓' : '✗'} reprise check: ${checked.scope}: ${countText(findings)}.`);
  }
  return ok ? 0 : 1;
}
