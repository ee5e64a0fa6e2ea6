import type { Trajectory } from '../trajectory/trajectory.js';
import type { Turn } from '../trajectory/turns.js';
import { type Checked, checkAmount, checkKeys, listed, misuse } from './expected.js';

/** For each model, as requests name it, the price of a million tokens. */
export type Prices = Record<string, { input: number; output: number }>;

/** Each is the most that is allowed. */
export interface Budget {
  turns?: number;
  toolCalls?: number;
  tokens?: number;
  inputTokens?: number;
  outputTokens?: number;
  /** In the currency of `prices`. */
  cost?: number;
  prices?: Prices;
}

function usageOf({ tokens, target }: Turn): NonNullable<Turn['tokens']> {
  const advice = 'An OpenAI chat stream has them only with stream_options: { include_usage: true }.';
  return tokens ?? misuse(`The reply to ${target} has no token counts, so its use is unknown. ${advice}`);
}

const modelTurns = ({ turns }: Trajectory): Turn[] => turns.filter((turn) => turn.kind === 'model' && turn.isAnswered);

/** Throws if a reply has no counts, as the sum would then be too low. */
function tokensOf(trajectory: Trajectory, side: 'input' | 'output'): number {
  for (const turn of modelTurns(trajectory)) usageOf(turn);
  return trajectory.tokens[side];
}

/** What the take's calls cost, or did when they were recorded. Throws if any of that is unknown. */
export function costOf({ turns }: Trajectory, prices: Prices | undefined): number {
  if (!prices) misuse('A cost needs `prices`, as in { "gpt-4o": { input: 2.5, output: 10 } } for a million tokens.');
  const isBilled = (turn: Turn): boolean =>
    turn.kind === 'model' || !!turn.tokens || (turn.kind === 'other' && !!turn.model && /^POST /.test(turn.target));
  let millionths = 0;
  for (const turn of turns.filter((each) => (each.isAnswered || each.tokens) && isBilled(each))) {
    const { model = turn.route } = turn;
    const price = Object.hasOwn(prices, model) ? prices[model] : undefined;
    if (!price)
      misuse(`There is no price for "${model}". The table has: ${Object.keys(prices).join(', ') || 'nothing'}.`);
    checkKeys(price, ['input', 'output']);
    for (const side of ['input', 'output'] as const) {
      checkAmount(`The ${side} price of "${model}"`, price[side]);
      if (price[side]) millionths += usageOf(turn)[side] * price[side];
    }
  }
  // Rounded, so that a cost which equals its budget is within it.
  return Number((millionths / 1e6).toPrecision(12));
}

const MEASURES: Record<Exclude<keyof Budget, 'prices'>, (trajectory: Trajectory, prices?: Prices) => number> = {
  turns: (trajectory) => modelTurns(trajectory).length,
  toolCalls: ({ calls }) => calls.length,
  tokens: (trajectory) => tokensOf(trajectory, 'input') + tokensOf(trajectory, 'output'),
  inputTokens: (trajectory) => tokensOf(trajectory, 'input'),
  outputTokens: (trajectory) => tokensOf(trajectory, 'output'),
  cost: costOf,
};

export function withinBudget(trajectory: Trajectory, budget: Budget): Checked {
  checkKeys(budget, [...Object.keys(MEASURES), 'prices']);
  const { prices, ...limits } = budget;
  const rows = Object.entries(limits).map(([name, limit]) => {
    checkAmount(name, limit);
    const used = MEASURES[name as keyof typeof MEASURES](trajectory, prices);
    return { isOver: used > limit, line: `${name}: ${used}, ${used > limit ? 'over' : 'within'} ${limit}` };
  });
  if (!rows.length) misuse(`The budget sets no limit. Give one of ${Object.keys(MEASURES).join(', ')}.`);
  return {
    pass: !rows.some(({ isOver }) => isOver),
    claim: 'the take {not}to stay within its budget',
    found: listed(
      'It used:',
      rows.map(({ line }) => line),
    ),
  };
}
