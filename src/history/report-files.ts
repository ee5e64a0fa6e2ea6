import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { messageOf, RepriseError } from '../core/error.js';
import { hasNoRoom, makeFolder, shown } from '../core/files.js';

/** One result, in each format that `--report` has. */
export interface ReportFormats {
  json: unknown;
  junit(): string;
  markdown(): string;
}

const WRITERS: Record<string, (formats: ReportFormats) => string> = {
  '.json': ({ json }) => `${JSON.stringify(json, null, 2)}\n`,
  '.xml': ({ junit }) => junit(),
  '.md': ({ markdown }) => markdown(),
};

export function writeReportText(file: string, text: string): void {
  try {
    makeFolder(path.dirname(file));
    writeFileSync(file, text);
  } catch (error) {
    // Half a report could be taken for a run with fewer failures.
    if (hasNoRoom(error)) rmSync(file, { force: true });
    throw new RepriseError('save_failed', `Cannot write the report ${shown(file)}: ${messageOf(error)}.`);
  }
}

/** The file's extension chooses the format. */
export function writeReport(file: string, formats: ReportFormats): void {
  const writer = WRITERS[path.extname(file).toLowerCase()];
  if (!writer)
    throw new RepriseError('bad_usage', `The report ${file} must end in .json, .xml (JUnit) or .md (Markdown).`);
  writeReportText(file, writer(formats));
}

/**
 * Returns an error message for each file that could not be written. That fails the run, so the others are then written
 * again, with what `formatsOf` makes of those messages.
 */
export function writeReports(files: string[], formatsOf: (faults: string[]) => ReportFormats): string[] {
  const writeAll = (formats: ReportFormats): string[] =>
    files.flatMap((file) => {
      try {
        writeReport(file, formats);
        return [];
      } catch (error) {
        return messageOf(error);
      }
    });
  const faults = writeAll(formatsOf([]));
  if (faults.length) writeAll(formatsOf(faults));
  return faults;
}
