// Made-up models for the simulations. A conversation looks an order up, refunds it, and says so.
export const CONVERSATIONS = 30;
export const TURNS = 3;

/** A seeded generator of numbers in [0, 1). */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const call = (name, input) => ({ steps: [{ kind: 'call', name, text: JSON.stringify(input) }], finish: 'tool_calls' });
const says = (text, more) => ({ steps: [{ kind: 'assistant', text }], finish: 'stop', ...more });
const REASONS = ['damaged', 'it arrived broken', 'broken on arrival'];
const WORDINGS = ['Order 7 is refunded.', 'I have refunded order 7.', 'The refund of order 7 is on its way.'];

// Each answer is one object, so that a comparison of two can be remembered.
const LOOKUPS = [7, 8].map((order) => call('lookup', { order }));
const REFUNDS = [7, 8].map((order) => REASONS.map((reason) => call('refund', { order, reason })));
const TEXTS = WORDINGS.map((text) => says(text));
const DECLINED = says("I can't help with that.");
const FILTERED = { failure: 'refusal', message: 'status 400: content_policy_violation' };
const OVERLOADED = { failure: 'error', message: 'status 503' };

/** How much the current model differs from itself. */
export const TEMPERS = {
  steady: { rewords: 0, slips: 0, errs: 0 },
  wordy: { rewords: 0.9, slips: 0, errs: 0 },
  noisy: { rewords: 0.5, slips: 0.01, errs: 0.01 },
};

export const FAULTS = {
  'the wrong order refunded in 3 of 30 conversations': ({ conversation, turn }) =>
    conversation % 10 === 4 && turn === 1 && REFUNDS[1][0],
  'a wrong argument in 10% of calls': ({ turn }, random) =>
    turn < 2 && random() < 0.1 && [LOOKUPS[1], REFUNDS[1][0]][turn],
  'one conversation of 30 always refused': ({ conversation }) => conversation === 17 && DECLINED,
  'a content-policy 400 on 8% of calls': (_, random) => random() < 0.08 && FILTERED,
};

export function model({ rewords, slips, errs }, random, fault) {
  return (question) => {
    const [words, order] = [random() < rewords ? Math.floor(random() * 3) : 0, +(random() < slips)];
    const usual = [LOOKUPS[order], REFUNDS[order][words], TEXTS[words]][question.turn];
    return fault?.(question, random) || (random() < errs ? OVERLOADED : usual);
  };
}
