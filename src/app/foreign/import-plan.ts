// Turns the paths that `reprise import` is given into one import for each file.
import { statSync } from 'node:fs';
import path from 'node:path';
import { pathFrom } from '../../core/files.js';
import type { Run } from '../../take/run.js';
import { variablesOf } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { sitesOf } from '../open-capture.js';
import type { Fills } from './decode.js';
import { readSource, UnknownFormat } from './formats.js';
import { FileImport } from './importer.js';
import { SuiteHosts } from './suite-hosts.js';
import { testFilesIn } from './test-files.js';

interface ImportPlan {
  imports: FileImport[];
  /** The files of a folder that hold no recordings. */
  leftOut: { file: string; reason: string }[];
  /** Present if a folder was given. */
  hosts?: SuiteHosts;
}

const NO_TEST = 'no test was found for it, so its cassette is named after its path';

/** Reads every file, and saves nothing. `chosen` is a cassette for all, in place of one for each file of a folder. */
export async function readImports(
  paths: string[],
  run: Run,
  config: Config,
  fills: Fills,
  chosen?: string,
): Promise<ImportPlan> {
  const plan: ImportPlan = { imports: [], leftOut: [] };
  const add = async (each: FileImport): Promise<void> => {
    await each.read();
    plan.imports.push(each);
  };
  for (const given of paths) {
    if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) {
      await add(
        new FileImport({ file: given, source: readSource(given), cassette: config.cassette }, run, config, fills),
      );
      continue;
    }
    plan.hosts ??= new SuiteHosts(await sitesOf(config, variablesOf(config), true));
    for (const { file, cassette, hasTest } of testFilesIn(given, config.cwd)) {
      try {
        const notes = hasTest || chosen ? [] : [NO_TEST];
        const task = { file, source: readSource(file), cassette: chosen ?? cassette, suite: plan.hosts, notes };
        await add(new FileImport(task, run, config, fills));
      } catch (error) {
        if (!(error instanceof UnknownFormat)) throw error;
        // The old cassettes may share their folder with Reprise's own.
        const isOurs = file.endsWith('.json') && !pathFrom(config.dir, path.resolve(file)).startsWith('..');
        if (!isOurs) plan.leftOut.push({ file, reason: error.why });
      }
    }
  }
  return plan;
}
