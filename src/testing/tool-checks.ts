import { plural } from '../core/text.js';
import type { McpCall, ToolCall } from '../trajectory/calls.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { type Checked, checkAmount, checkKeys, fits, fitsText, listed, misuse, show } from './expected.js';

export interface CallFilter {
  /** The arguments, or some of them. */
  with?: unknown;
  /** Only calls that reached this MCP server. */
  server?: string;
}

export interface CallOptions extends CallFilter {
  /** Exactly this many such calls. Default: at least one. */
  times?: number;
}

export type OrderedCall = string | (CallFilter & { name: string });

/** Where a call went on to an MCP server under the name asked about, the arguments that count are those it got. */
function isCall(call: ToolCall, name: string, filter: CallFilter): boolean {
  if (filter.server !== undefined && call.mcp?.server !== filter.server) return false;
  const seen: McpCall | ToolCall | undefined = [call.mcp, call].find((each) => each?.name === name);
  return !!seen && (filter.with === undefined || fits(seen.arguments, filter.with));
}

function checkName(name: unknown): void {
  if (typeof name !== 'string' || !name) misuse(`Expected the name of a tool, but got ${show(name)}.`);
}

const described = (name: string, filter: CallFilter): string =>
  `${name}${filter.server ? ` of ${filter.server}` : ''}${filter.with === undefined ? '' : ` with ${show(filter.with)}`}`;

function callLine({ name, arguments: given, mcp }: ToolCall): string {
  const [asked, sent] = [`${name} ${show(given)}`, mcp && `${mcp.name} ${show(mcp.arguments)}`];
  return mcp ? `${asked} (MCP ${mcp.server}${sent === asked ? '' : `: ${sent}`})` : asked;
}

export function callList({ calls, turns }: Trajectory): string {
  const missed = turns.filter(({ outcome }) => outcome === 'missed').length;
  const lineOf = (call: ToolCall, index: number): string => `${index + 1}. ${callLine(call)}`;
  const list = calls.length
    ? listed('The calls:', calls, lineOf)
    : `No tool was called in ${plural(turns.length, 'request')}.`;
  return missed ? `${list}\n${plural(missed, 'request')} had no recording.` : list;
}

export function toolCalled(trajectory: Trajectory, name: string, options: CallOptions = {}): Checked {
  checkName(name);
  checkKeys(options, ['with', 'times', 'server']);
  const { times } = options;
  if (times !== undefined) checkAmount('times', times);
  const count = trajectory.calls.filter((call) => isCall(call, name, options)).length;
  return {
    pass: times === undefined ? count > 0 : count === times,
    claim: `${described(name, options)} {not}to be called${times === undefined ? '' : ` ${plural(times, 'time')}`}`,
    found: `Found ${plural(count, 'such call')}. ${callList(trajectory)}`,
  };
}

export function toolOrder(trajectory: Trajectory, order: OrderedCall[], options: { exact?: boolean } = {}): Checked {
  checkKeys(options, ['exact']);
  if (!Array.isArray(order) || !(order.length || options.exact))
    misuse(`Expected a list of tools, but got ${show(order)}.`);
  const wanted = order.map((each) => (typeof each === 'string' ? { name: each } : each));
  for (const each of wanted) {
    checkKeys(each, ['name', 'with', 'server']);
    checkName(each.name);
  }
  let reached = 0;
  for (const call of trajectory.calls) {
    const next = wanted[reached];
    if (next && isCall(call, next.name, next)) reached++;
  }
  const names = wanted.map((each) => described(each.name, each));
  const gap = `There is no call of ${names[reached]}${reached ? ` after ${names[reached - 1]}` : ''}. `;
  return {
    pass: reached === wanted.length && (!options.exact || trajectory.calls.length === reached),
    claim: `the calls {not}to ${options.exact ? 'be exactly' : 'include, in order,'} [${names.join(', ')}]`,
    found: (reached < wanted.length ? gap : '') + callList(trajectory),
  };
}

export function toolResultSent(trajectory: Trajectory, name: string, expected?: unknown): Checked {
  checkName(name);
  const calls = trajectory.calls.filter((call) => isCall(call, name, {}));
  const results = calls.flatMap(({ result }) => result ?? []);
  const lineOf = (call: ToolCall): string =>
    `${callLine(call)} → ${call.result === undefined ? 'nothing was sent' : show(call.result)}`;
  return {
    pass:
      expected === undefined
        ? calls.length > 0 && results.length === calls.length
        : results.some((result) => fitsText(result, expected)),
    claim: `${expected === undefined ? 'each result' : `the result ${show(expected)}`} of ${name} {not}to be sent to the model`,
    found: calls.length ? listed('Its calls:', calls, lineOf) : `It was not called. ${callList(trajectory)}`,
  };
}
