import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { RepriseError } from '../../core/error.js';
import type { Recording } from '../../core/exchange.js';
import { ifPresent, ifReadable, shown } from '../../core/files.js';
import { decodeFile, plural, slug } from '../../core/text.js';
import type { Redactor } from '../../redact/redactor.js';
import { isCassetteName, NOISE_FILE, possibleFolders } from '../../store/cassette/name.js';
import { FileStore } from '../../store/file-store.js';
import type { StoredTrajectory } from '../../store/store.js';
import { narrowed } from '../../trajectory/given-paths.js';
import { type Finding, finding } from './finding.js';
import { type Leak, leaksInRecording, leaksInText, leaksInViews } from './leaks.js';

const statOf = (place: string) => ifPresent(() => statSync(place), undefined);

function filesUnder(folder: string, isCassette: boolean): string[] {
  const store = new FileStore(folder, false);
  return [...(isCassette ? [''] : []), ...store.cassettes()]
    .flatMap((cassette) => store.files(cassette).map((name) => path.join(folder, cassette, name)))
    .filter(statOf);
}

/** The trajectory files that paths or cassette names stand for; with none, all in `dir`. */
export function selectFiles(dir: string, given: string[]): string[] {
  const files = (given.length ? given : [dir]).flatMap((word) => {
    const name = word.replace(/\/$/, '');
    // A fixture's cassettes are named after the folders of the tests, so the cassette comes first.
    const named = isCassetteName(name) ? [name, ...possibleFolders(name)] : [];
    const place = named.map((each) => path.join(dir, each)).find(statOf) ?? narrowed(path.resolve(word), dir);
    if (place === dir) return filesUnder(dir, false);
    const stats = statOf(place);
    if (!stats) throw new RepriseError('not_found', `"${word}" is no file, folder or cassette of ${shown(dir)}.`);
    return stats.isDirectory() ? filesUnder(place, true) : [place];
  });
  return [...new Set(files)].filter((file) => path.basename(file) !== NOISE_FILE);
}

/**
 * A file is named after its first message. If that held a secret, show a pattern such as `*-3fa91c07d2be.json` instead.
 */
function safeName(file: string, leaks: Leak[]): string {
  const [, stem = '', end = ''] = /^(.*?)(-[0-9a-f]{12}\.json|\.json|)$/s.exec(path.basename(file)) ?? [];
  const secrets = leaks.map(({ secret = '' }) => slug(secret));
  const isTelling = stem.split('-').some((word) => word.length > 3 && secrets.some((each) => each.includes(word)));
  return shown(isTelling ? path.join(path.dirname(file), `*${end}`) : file);
}

const rawText = (file: string): string => ifReadable(() => decodeFile(readFileSync(file), false), '');

const day = (time: number): string => new Date(time).toISOString().slice(0, 10);

function staleness(name: string, recordings: readonly Recording[], maxAge: string, oldest: number): Finding[] {
  const accepted = recordings.filter(({ acceptedAt }) => acceptedAt);
  const old = recordings.filter(({ world }) => world.now < oldest);
  const findings: Finding[] = [];
  if (accepted.length) {
    const evidence = `${plural(accepted.length, 'answer')} kept for a request that has changed since (${accepted[0]?.acceptedAt?.slice(0, 10)})`;
    const remedy = 'Ask the model again: reprise run --mode auto --refresh-accepted -- COMMAND';
    findings.push(finding('accepted', name, [evidence], remedy));
  }
  if (old.length) {
    const first = old.reduce((time, { world }) => Math.min(time, world.now), oldest);
    const evidence = `${plural(old.length, 'recording')} older than ${maxAge}, the oldest from ${day(first)}`;
    const remedy = `Record again: reprise run --mode auto --max-age ${maxAge} -- COMMAND`;
    findings.push(finding('old', name, [evidence], remedy));
  }
  return findings;
}

/**
 * Checks a file as it is on disk, which is what git gets. Recordings made before the time `oldest` are reported as old.
 */
export function checkFile(stored: StoredTrajectory, redactor: Redactor, maxAge: string, oldest: number): Finding[] {
  const { location: file, recordings, damage } = stored;
  const leaks = damage
    ? leaksInText(rawText(file), redactor)
    : recordings.flatMap((recording) => leaksInRecording(recording, redactor));
  if (!damage && stored.format === 1) leaks.push(...leaksInViews(rawText(file), redactor));
  const name = safeName(file, leaks);
  const findings: Finding[] = [];
  if (damage) {
    // A JSON parser's message quotes the text near the fault, which may be part of a secret.
    const [why = '', remedy = ''] = damage.message
      .slice(`${shown(file)} cannot be read: `.length)
      .replace(/, (?:\.\.\.)?".*is not valid JSON/s, '')
      .split('. It was left as it is. ');
    findings.push(finding('damaged', name, [why], remedy));
  }
  if (leaks.length) {
    const remedy = 'Delete the file and record again. If it was ever pushed, revoke the secret: git keeps it.';
    const evidence = leaks.map(({ words }) => words);
    findings.push(finding('secret', name, evidence, remedy));
  }
  return [...findings, ...staleness(name, recordings, maxAge, oldest)];
}
