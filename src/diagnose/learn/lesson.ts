import type { TemplateRule } from '../../match/rules.js';
import { toolOf } from '../../match/scoped/places.js';

/** A span of a recording and what stood there in the passes. */
export interface Example {
  place: string;
  recorded: string;
  values: string[];
}

/** An entry for the noise file, and what showed the need for it. */
export interface Lesson extends Example {
  rule: TemplateRule;
  needsConfirming?: boolean;
}

/**
 * A difference that is not learnt. It is `steady` if it is the same in every pass, `words` if it varies but is no kind
 * of noise, and `ambiguous` if no template would fit it alone.
 */
export interface Refusal extends Example {
  why: 'steady' | 'words' | 'ambiguous';
  /** True if it may be noise that has repeated itself by chance, as a short duration or the order of two items may. */
  mayBeChance?: boolean;
}

export interface Findings {
  lessons: Lesson[];
  refusals: Refusal[];
}

export function ruleFor(place: string, rest: Omit<TemplateRule, 'tool' | 'place'>): TemplateRule {
  const tool = toolOf(place);
  // Through JSON, so that no key stands without a value.
  return JSON.parse(JSON.stringify({ ...(tool ? { tool } : { place }), ...rest }));
}
