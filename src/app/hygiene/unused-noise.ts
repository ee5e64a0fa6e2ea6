import { shown } from '../../core/files.js';
import { Fingerprinter } from '../../match/fingerprinter.js';
import { unusualFolders } from '../../match/paths.js';
import { compileRules } from '../../match/rules.js';
import { FORMS } from '../../match/scoped/template.js';
import type { StoredTrajectory } from '../../store/store.js';
import { noiseFileIn, readNoise } from '../config/noise-file.js';
import { type Finding, finding } from './finding.js';

/** Finds the entries of the noise file that fit no recording. It must be shown every file of the folder. */
export class UnusedNoise {
  readonly #fingerprinter: Fingerprinter;

  constructor(private readonly dir: string) {
    this.#fingerprinter = new Fingerprinter(compileRules(readNoise(dir)));
  }

  see({ recordings }: StoredTrajectory): void {
    if (!this.#fingerprinter.rules.unused().length) return;
    for (const { request, world } of recordings) this.#fingerprinter.of(request, unusualFolders(world.folders));
  }

  findings(): Finding[] {
    // What is optional may be in no recording, and in every replay.
    const unused = this.#fingerprinter.rules
      .unused()
      .filter((rule) => !('form' in rule && rule.form === FORMS.optional));
    const evidence = unused.map((rule) => `no recording has ${JSON.stringify(rule)}`);
    return unused.length
      ? [finding('unused-noise', shown(noiseFileIn(this.dir)), evidence, 'Delete these entries.')]
      : [];
  }
}
