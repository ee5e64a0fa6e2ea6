// In a pass of `reprise learn`, a request that differs from its recording is answered from it, so that the agent goes on.
import { type Span, wordOccurrences } from '../../core/edit.js';
import type { World } from '../../core/exchange.js';
import { isGeneration } from '../../dialects/choose.js';
import { answerOf } from '../../dialects/conversation.js';
import { Comparison, type Side } from '../../match/comparison.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import type { Rule } from '../../match/rules.js';
import { placeOfRequest } from '../../match/scoped/places.js';
import { SHORTEST_QUOTED } from '../../match/slots.js';
import type { Allows, Cursors, Learner, Match } from '../../take/cursors.js';
import type { Entry } from '../../take/entry.js';
import { Differ } from '../differences.js';
import { messageCount, Neighbours, replyForm } from '../nearest.js';
import { changedTexts } from './changed-texts.js';
import { isIdArgument, kindOf } from './kinds.js';
import { varyingParts } from './parts.js';
import type { Observation } from './sites.js';

/** Equal for requests that may differ only inside their texts. The path of a call other than a model's may hold an id. */
const outlineOf = (print: Fingerprint): string =>
  [messageCount(print), placeOfRequest(print.request), isGeneration(print.dialect) && replyForm(print)].join();

export class LenientLearner implements Learner {
  readonly #asked = new WeakMap<Match, Side>();
  /** By file: the arguments of the model's calls. */
  readonly #arguments = new Map<string, string>();

  constructor(
    private readonly cursors: Cursors,
    private readonly world: () => World,
    private readonly rules: readonly Rule[] | undefined,
    private readonly observe: (observation: Omit<Observation, 'pass'>) => void,
  ) {
    cursors.bindings.mayTakeId = isIdArgument;
  }

  nearest(asked: Side, allows: Allows): Match | undefined {
    const outline = outlineOf(asked.print);
    const fits = (entry: Entry): boolean =>
      entry.print.pieces.length === asked.print.pieces.length && outlineOf(entry.print) === outline && allows(entry);
    const candidates = this.cursors.index.entries().filter(fits);
    const entry = new Neighbours(candidates).nearest(asked.print, (each) => this.cursors.usesOf(each) > 0);
    if (!entry) return undefined;
    const comparison = new Comparison<Fingerprint>(entry, asked, this.cursors.bindings);
    this.#bindLikelyIds(entry, comparison);
    const match = { entry, comparison };
    this.#asked.set(match, asked);
    return match;
  }

  used(match: Match): void {
    const { entry } = match;
    const differing = this.#asked.get(match);
    const isPassedOn = this.#passedOnIn(entry);
    this.observe({ entry, differing, world: differing?.world ?? this.world(), rules: this.rules, isPassedOn });
  }

  /** So that the model's next call has this pass's id, and the tool finds what it names. */
  #bindLikelyIds(entry: Entry, comparison: Comparison<Fingerprint>): void {
    const differences = new Differ(comparison, entry.print.rules, Number.POSITIVE_INFINITY).differences();
    const texts = changedTexts(differences, comparison);
    for (const { recorded: then, present: now } of texts) {
      for (const variation of varyingParts(then, [now])) {
        const {
          recorded,
          values: [present = ''],
        } = variation;
        // A value that has only moved, with its item of a list, still names the same thing.
        const hasMoved =
          recorded.length >= SHORTEST_QUOTED &&
          texts.some((each) => each.present.includes(recorded) && each.recorded.includes(present));
        if (hasMoved || kindOf(variation, then, this.#passedOnIn(entry))?.hole !== 'id') continue;
        if (comparison.bind(recorded, present, 'take')) comparison.ruleBound.add(recorded);
      }
    }
  }

  #passedOnIn({ file }: Entry): (value: string) => boolean {
    if (!this.#arguments.has(file)) {
      const steps = this.cursors.index
        .entries()
        .flatMap((each) => (each.file === file ? answerOf(each.recording).steps : []));
      this.#arguments.set(file, steps.flatMap(({ kind, text }) => (kind === 'call' ? text : [])).join('\n'));
    }
    const calls = this.#arguments.get(file) as string;
    // A number as short as `7` is in many calls by chance, so it counts only as an argument that is named like an id.
    const isArgument = ({ start }: Span): boolean =>
      isIdArgument(/"([^"]+)": ?\[?"?$/.exec(calls.slice(Math.max(0, start - 60), start))?.[1] ?? '');
    return (value) => wordOccurrences(calls, value).some((span) => value.length >= SHORTEST_QUOTED || isArgument(span));
  }
}
