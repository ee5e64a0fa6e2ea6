import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { filesIn, ifPresent, shown } from '../core/files.js';
import { at, tryParse } from '../core/json.js';
import type { Checkout } from './checkout.js';
import { makeStateFolder, stateFolder, writeState } from './state-folder.js';

export type CaseKind = 'capability' | 'regression';

/** `low` and `high` bound the 95% Wilson interval. */
export interface Rate {
  passes: number;
  trials: number;
  rate: number;
  low: number;
  high: number;
}

export interface CaseRecord extends Rate {
  name: string;
  kind: CaseKind;
  /** Changes with the case's request, reference or checks. */
  key: string;
  /** `compared` is for a case that only adds to the comparison of two models. */
  verdict: 'passed' | 'failed' | 'undecided' | 'compared';
}

/** An eval in which every case was decided. */
export interface EvalRecord extends Checkout, Partial<Record<CaseKind, Rate>> {
  id: string;
  /** What was run, on which model. Only runs of one series are compared. */
  series: string;
  endedAt: string;
  /** Absent in the records of 0.1.0. */
  status?: 'passed' | 'failed' | 'incomplete';
  isBaseline?: boolean;
  /** The baseline that a flag or the eval file gave, or for a candidate that of the recorded models. */
  givenBaseline?: number;
  cases: CaseRecord[];
}

export interface Trial {
  key: string;
  number: number;
  passed: boolean;
  reason?: string;
  /** For a case that compares two models: how each answer deviated. */
  pair?: unknown;
}

const textIn = (file: string): string => ifPresent(() => readFileSync(file, 'utf8'), '').replace(/^\ufeff/, '');

const isRate = (value: unknown): boolean => [Object(value).passes, Object(value).trials].every(Number.isInteger);

function isRecord(value: unknown): value is EvalRecord {
  const { id, series, endedAt, cases, regression, capability } = Object(value);
  const isNamed = typeof id === 'string' && typeof series === 'string' && Date.parse(endedAt) > 0;
  return isNamed && Array.isArray(cases) && [...cases, ...[regression, capability].filter(Boolean)].every(isRate);
}

/** Evals are stored apart from runs: only the last 100 runs are kept, and a baseline needs 30 days of evals. */
export class EvalStore {
  readonly #folder: string;
  /** What `list` had to leave out. */
  readonly faults: string[] = [];

  constructor(private readonly cwd: string) {
    this.#folder = path.join(stateFolder(cwd), 'evals');
  }

  /** Oldest first. */
  list(): EvalRecord[] {
    const records = filesIn(this.#folder, '.json').flatMap((file) => {
      const record: unknown = tryParse(textIn(file));
      if (isRecord(record)) return [record];
      this.faults.push(`${shown(file)} is damaged, and is left out. It is safe to delete.`);
      return [];
    });
    return records.sort((a, b) => Date.parse(a.endedAt) - Date.parse(b.endedAt));
  }

  write(record: EvalRecord): void {
    writeState(this.cwd, `evals/${record.id}.json`, JSON.stringify(record));
  }

  /** The trials of an unfinished eval. A line that a crash cut short is left out. */
  trials(plan: string): Trial[] {
    const lines = textIn(this.#journal(plan)).split('\n').map(tryParse);
    return lines.filter((line) => typeof at(line, 'passed') === 'boolean') as unknown as Trial[];
  }

  addTrial(plan: string, trial: Trial): void {
    makeStateFolder(this.cwd, 'evals');
    appendFileSync(this.#journal(plan), `\n${JSON.stringify(trial)}`);
  }

  forgetTrials(plan: string): void {
    rmSync(this.#journal(plan), { force: true });
  }

  #journal(plan: string): string {
    return path.join(this.#folder, `${plan}.jsonl`);
  }
}
