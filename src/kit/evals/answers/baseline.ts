import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { isCi } from '../../../app/config/ci.js';
import { variablesOf } from '../../../app/config/dotenv.js';
import { resolveConfig } from '../../../app/config/resolve.js';
import { postThrough } from '../../../app/post-through.js';
import { at, listAt, textAt, tryParse } from '../../../core/json.js';
import { decodeFile } from '../../../core/text.js';
import { JUDGING_HEADER } from '../../../dialects/judging.js';
import { asTrajectory, type Checked, checkKeys, misuse } from '../../../testing/expected.js';
import type { Trajectory } from '../../../trajectory/trajectory.js';
import { diffThreads } from './diff.js';
import { diffText } from './diff-text.js';
import { type Thread, threadsOfTurns } from './diff-threads.js';
import { meaningComparer } from './meaning.js';

/** The fixture, or a take of the control client. */
export interface BaselineSource {
  url: string;
  trajectory(options?: { ignore?: string[] }): Promise<Trajectory>;
}

export interface BaselineOptions {
  /** `ROUTE:MODEL`. Like `threshold`, it comes from the variables and the config file if left out. */
  embeddings?: string;
  threshold?: number;
  /** Routes that have no model behind them. */
  ignore?: string[];
}

const UPDATE = 'REPRISE_UPDATE_BASELINES';
/** How long before the check a test may have read the clock. */
const TEST_MS = 600_000;

function readBaseline(file: string): Thread[] {
  const threads = at(tryParse(decodeFile(readFileSync(file))), 'threads');
  const isSound =
    Array.isArray(threads) &&
    threads.every(
      (thread) =>
        ['kind', 'models', 'tools', 'steps', 'chance'].every((key) => at(thread, key)) &&
        listAt(thread, 'steps').every((step) => textAt(step, 'text') !== undefined),
    );
  if (!isSound) misuse(`${file} is not a baseline. Restore it, or write it anew with ${UPDATE}=1.`);
  return (threads as unknown as Thread[]).map((thread) => ({ ...thread, cassette: '', file }));
}

/** Compares what the take has answered with a file, as `reprise diff` would. Outside CI, a missing file is written. */
export async function baselineMatches(
  source: BaselineSource,
  file: string,
  options: BaselineOptions = {},
): Promise<Checked> {
  if (typeof source?.trajectory !== 'function') misuse('Expected the fixture itself, as in expect(reprise).');
  if (typeof file !== 'string' || !file) misuse('Expected the path of a baseline file.');
  checkKeys(options, ['embeddings', 'threshold', 'ignore']);
  const { ignore, ...given } = options;
  const [env, cwd, now] = [process.env, process.cwd(), Date.now()];
  const { embeddings, threshold, judge } = resolveConfig(given, env, cwd, (key) => key);
  // A baseline holds only what models and MCP tools answered.
  const turns = asTrajectory(await source.trajectory({ ignore })).turns.filter(({ kind }) => kind !== 'other');
  const world = { now, takeStart: now - TEST_MS, utcOffset: -new Date().getTimezoneOffset(), folders: { cwd: [cwd] } };
  const worlds = turns.map(() => world);
  const threads = threadsOfTurns(turns, worlds, '', '');
  if (!threads.length) misuse('No model or MCP tool was called in this test, so there is nothing to compare.');
  if (turns.some(({ outcome }) => outcome === 'missed') || turns.at(-1)?.outcome === 'failed')
    misuse('A request of this test missed or failed, so its answers are neither compared nor written.');
  const claim = `the answers {not}to match the baseline ${file}`;
  if (/^(?:1|true)$/i.test(env[UPDATE] ?? '') || (!existsSync(file) && !isCi(env))) {
    mkdirSync(path.dirname(file), { recursive: true });
    const stored = threads.map((thread) => ({ ...thread, cassette: undefined, file: undefined }));
    writeFileSync(file, `${JSON.stringify({ threads: stored }, null, 2)}\n`);
    return { pass: true, claim, found: 'It has just been written.' };
  }
  if (!existsSync(file))
    misuse(`There is no baseline ${file}, and CI writes none. Run the test locally and commit it.`);
  const post = postThrough(source.url, variablesOf({ env, cwd }), {
    headers: { [JUDGING_HEADER]: 'baseline' },
  });
  const meaning = meaningComparer(post, { embeddings, threshold, judge });
  const diff = await diffThreads(readBaseline(file), threads, { meaning });
  const pass = diff.verdict === 'same';
  return { pass, claim, found: diffText(diff) + (pass ? '' : `\nTo keep the new answers, run with ${UPDATE}=1.`) };
}
