import { openStudio } from '../app/open-studio.js';
import { readDotenvs } from '../config/dotenv.js';
import { ageInMs, type Config } from '../config/resolve.js';
import { type Json, mapStrings } from '../core/json.js';
import { plural } from '../core/text.js';
import { checkFile, selectFiles } from '../hygiene/files.js';
import { countText, type Finding, finding, findingText } from '../hygiene/finding.js';
import type { Redactor } from '../redact/redactor.js';
import { shown } from '../store/trajectory-file.js';
import { print, printJson } from './output.js';

export interface CheckFlags {
  json?: boolean;
  strict?: boolean;
  repeat?: string;
}

export interface Checked {
  findings: Finding[];
  /** What was looked at, in words and for `--json`. */
  scope: string;
  facts: object;
}

const DEFAULT_MAX_AGE = '180d';

function checkFiles({ dir, maxAge = DEFAULT_MAX_AGE }: Config, given: string[], redactor: Redactor): Checked {
  const files = selectFiles(dir, given);
  const oldest = Date.now() - ageInMs(maxAge);
  const findings = files.flatMap((file) => checkFile(file, redactor, maxAge, oldest));
  if (!files.length) {
    const remedy = 'Check --dir, or record with: reprise run -- COMMAND';
    findings.push(finding('empty', given.join(' ') || shown(dir), ['there is no cassette file to check'], remedy));
  }
  return { findings, scope: plural(files.length, 'file'), facts: { files: files.length } };
}

/** `words` are files, or with `--repeat` a command. */
export async function check(config: Config, words: string[], { json, strict }: CheckFlags): Promise<number> {
  const { redactor } = openStudio(config, readDotenvs(config.cwd), false);
  const checked = checkFiles(config, words, redactor);
  const findings = checked.findings.map(({ id, kind, severity, ...texts }) => ({
    ...{ id, kind, severity },
    ...(mapStrings(texts as Json, (text) => redactor.text(text)) as typeof texts),
  }));
  const ok = !findings.some(({ severity }) => strict || severity === 'error');
  if (json) printJson({ ok, ...checked.facts, findings });
  else {
    for (const each of findings) print(`${findingText(each)}\n`);
    print(`${ok ? '✓' : '✗'} reprise check: ${checked.scope}: ${countText(findings)}.`);
  }
  return ok ? 0 : 1;
}
