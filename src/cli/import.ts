import path from 'node:path';
import type { Config } from '../app/config/resolve.js';
import type { Fills } from '../app/foreign/decode.js';
import { readImports } from '../app/foreign/import-plan.js';
import type { FileReport } from '../app/foreign/importer.js';
import type { SuiteHosts } from '../app/foreign/suite-hosts.js';
import { openRun } from '../app/open-run.js';
import { listed, print, printJson, printList, tell } from '../app/terminal/output.js';
import { RepriseError } from '../core/error.js';
import { shown } from '../core/files.js';
import { grouped } from '../core/grouped.js';
import { sumOf } from '../core/sum.js';
import { oneLine, plural } from '../core/text.js';

function fillsOf(given: string[]): Fills {
  return given.map((text) => {
    const [placeholder, value] = text.split(/=(.*)/s);
    if (placeholder && value !== undefined) return [placeholder, value];
    throw new RepriseError('bad_usage', "--fill takes PLACEHOLDER=VALUE, as in --fill '<PROJECT>=shop'.");
  });
}

function reportText({ file, format, imported, present, skipped, notes }: FileReport): string {
  const counts = [
    `${imported} imported`,
    present && `${present} already there`,
    skipped.length && `${skipped.length} skipped`,
  ];
  return [
    `${file} (${format}): ${counts.filter(Boolean).join(', ')}`,
    ...listed(skipped, ({ entry, request, reason }) => `  skipped entry ${entry}, ${request}: ${reason}`),
    ...notes.map((note) => `  note: ${note}`),
  ]
    .map(oneLine)
    .join('\n');
}

/** A suite has hundreds of files, so only those with a skipped entry are named, and each note is printed once. */
function printSuite(reports: FileReport[]): void {
  for (const report of reports) if (report.skipped.length) print(reportText({ ...report, notes: [] }));
  const notes = reports.flatMap(({ file, notes: own }) => own.map((note) => ({ file, note })));
  for (const [note, [first, ...others]] of grouped(notes, (each) => each.note))
    print(oneLine(`note: ${note} (${first?.file}${others.length ? ` and ${plural(others.length, 'other')}` : ''})`));
}

/** Gives a line that says what was done, or what the user must do. */
function addHosts(hosts: SuiteHosts, { cwd, config = 'reprise.config.json' }: Config): string {
  const file = path.resolve(cwd, config);
  const fault = hosts.addTo(file);
  const what = `"hosts" in ${shown(file)}: ${[...hosts.missing].sort().join(', ')}`;
  return fault ? `Add to ${what}. Reprise did not, because ${fault}.` : `Added to ${what}`;
}

export async function importFiles(
  config: Config,
  paths: string[],
  { json, fill = [], cassette }: { json?: boolean; fill?: string[]; cassette?: string },
): Promise<number> {
  const fills = fillsOf(fill);
  const run = openRun({ ...config, script: undefined }, { mayWrite: true });
  // Every file is read before any is saved, so a fault in the last leaves the cassettes as they were.
  const { imports, leftOut, hosts } = await readImports(paths, run, config, fills, cassette);
  const reports = imports.map((each) => each.save());
  await run.store.flush();
  const imported = sumOf(reports, (report) => report.imported);
  const cassettes = [...new Set(reports.map((report) => report.cassette))];
  if (hosts?.missing.size) (json ? tell : print)(addHosts(hosts, config));
  if (json) {
    const only = cassettes.length === 1 ? cassettes[0] : undefined;
    printJson({ cassette: only, imported, files: reports, leftOut, hosts: [...(hosts?.missing ?? [])] });
  } else {
    if (hosts) printSuite(reports);
    else for (const report of reports) print(reportText(report));
    for (const [reason, files] of grouped(leftOut, (each) => each.reason))
      printList(
        `Left out. ${reason}:`,
        listed(files, ({ file }) => oneLine(file)),
      );
    const where = cassettes.length === 1 ? `cassette "${cassettes[0]}"` : plural(cassettes.length, 'cassette');
    print(`Added ${plural(imported, 'exchange')} to ${where}.`);
    if (hosts && imported) print('Next, with the old recorder off: reprise adopt -- pytest --reprise');
  }
  if (reports.some((report) => report.imported || report.present)) return 0;
  const why = reports.flatMap(({ skipped }) => skipped)[0]?.reason;
  const none = reports.length ? 'There are no entries' : 'No file holds recordings';
  tell(`reprise: Nothing was imported. ${why ? `Each entry was skipped, the first because: ${oneLine(why)}` : none}.`);
  return 1;
}
