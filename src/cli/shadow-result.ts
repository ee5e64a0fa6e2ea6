import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { createLog } from '../app/log.js';
import type { Config } from '../config/resolve.js';
import { messageOf } from '../core/error.js';
import { makeFolder } from '../core/files.js';
import { type ShadowReport, shadowText } from '../shadow/score.js';
import { tell } from './output.js';

/** Returns whether the candidate passed the gate, and its report is written. */
export function tellShadow({ cwd, logFormat, logLevel, shadowReport }: Config, report: ShadowReport): boolean {
  if (logFormat === 'json')
    createLog({ logFormat, logLevel: 'info' })?.[report.ok ? 'info' : 'error']({ shadow: report }, report.verdict);
  else if (logLevel !== 'silent' || !report.ok) tell(`\n${shadowText(report)}`);
  if (!shadowReport) return report.ok;
  try {
    const file = path.resolve(cwd, shadowReport);
    makeFolder(path.dirname(file));
    writeFileSync(file, `${JSON.stringify(report, null, 2)}\n`);
    return report.ok;
  } catch (error) {
    tell(`reprise: Cannot write ${shadowReport}: ${messageOf(error)}. [save_failed]`);
    return false;
  }
}
