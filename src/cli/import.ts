import type { Config } from '../app/config/resolve.js';
import type { Fills } from '../app/foreign/decode.js';
import { FileImport, type FileReport } from '../app/foreign/importer.js';
import { openRun } from '../app/open-run.js';
import { listed, print, printJson, tell } from '../app/terminal/output.js';
import { RepriseError } from '../core/error.js';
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

export async function importFiles(
  config: Config,
  files: string[],
  { json, fill = [] }: { json?: boolean; fill?: string[] },
): Promise<number> {
  const fills = fillsOf(fill);
  const run = openRun({ ...config, script: undefined }, { mayWrite: true });
  const imports = files.map((file) => new FileImport(file, run, config, fills));
  // Every file is read before any is saved, so a fault in the last leaves the cassette as it was.
  for (const each of imports) await each.read();
  const reports = imports.map((each) => each.save());
  await run.store.flush();
  const imported = sumOf(reports, (report) => report.imported);
  if (json) printJson({ cassette: config.cassette, imported, files: reports });
  else {
    for (const report of reports) print(reportText(report));
    print(`Added ${plural(imported, 'exchange')} to cassette "${config.cassette}".`);
  }
  if (reports.some((report) => report.imported || report.present)) return 0;
  const why = reports.flatMap(({ skipped }) => skipped)[0]?.reason;
  tell(
    `reprise: Nothing was imported. ${why ? `Each entry was skipped, the first because: ${oneLine(why)}` : 'There are no entries'}.`,
  );
  return 1;
}
