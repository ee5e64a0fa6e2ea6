import { isObject } from '../core/json.js';
import { agentKey, type Handoff, type HandoffOptions, handoffsOf } from '../trajectory/handoffs.js';
import type { Trajectory } from '../trajectory/trajectory.js';
import { type Checked, checkKeys, listed, misuse, show } from './expected.js';
import { callList } from './tool-checks.js';

/** For each agent, those that it may hand work to. */
export type Hierarchy = Record<string, string[]>;

export interface HierarchyOptions extends HandoffOptions {
  /** Further hand-offs that are fine, each as `[from, to]`. */
  allow?: [string, string][];
}

type Graph = Map<string, string[]>;

function link(graph: Graph, from: string, to: string): void {
  graph.set(from, [...(graph.get(from) ?? []), to]);
}

/** The agents on a path from one to another, both included. An agent has a path to itself. */
function findPath(graph: Graph, from: string, to: string, seen = new Set<string>()): string[] | undefined {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of graph.get(from) ?? []) {
    const rest = findPath(graph, next, to, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === 'string');
const arrow = ({ from, to, kind }: Handoff): string => `${from ?? 'the first agent'} → ${to} (${kind})`;

const handoffList = (trajectory: Trajectory, lines: string[]): string =>
  lines.length ? listed('The hand-offs:', lines) : `There was no hand-off. ${callList(trajectory)}`;

export function handedOff(trajectory: Trajectory, agents: string[], options: HandoffOptions = {}): Checked {
  if (!isNames(agents)) misuse(`Expected a list of agents, but got ${show(agents)}.`);
  checkKeys(options, ['root', 'tools']);
  const handoffs = handoffsOf(trajectory, options);
  const targets = handoffs.filter(({ kind }) => kind !== 'return').map(({ to }) => to);
  return {
    pass: targets.map(agentKey).join() === agents.map(agentKey).join(),
    claim: `the hand-offs {not}to go to [${agents.join(', ')}]`,
    found: handoffList(trajectory, handoffs.map(arrow)),
  };
}

function declaredGraph(hierarchy: Hierarchy): Graph {
  if (!isObject(hierarchy) || !Object.keys(hierarchy).length || !Object.values(hierarchy).every(isNames))
    misuse(`Expected a hierarchy such as { triage: ['billing', 'support'] }, but got ${show(hierarchy)}.`);
  const graph: Graph = new Map();
  for (const [parent, children] of Object.entries(hierarchy)) {
    for (const child of children) {
      const loop = findPath(graph, agentKey(child), agentKey(parent));
      if (loop) misuse(`The hierarchy has a cycle: ${[parent, ...loop].join(' → ')}. Put a way back in \`allow\`.`);
      link(graph, agentKey(parent), agentKey(child));
    }
  }
  return graph;
}

export function followsHierarchy(
  trajectory: Trajectory,
  hierarchy: Hierarchy,
  options: HierarchyOptions = {},
): Checked {
  checkKeys(options, ['root', 'tools', 'allow']);
  const declared = declaredGraph(hierarchy);
  const { allow = [], root = Object.keys(hierarchy)[0] as string } = options;
  const names = Object.entries(hierarchy).flat(2);
  const known = new Set(names.map(agentKey));
  if (!Array.isArray(allow) || !allow.every((pair) => isNames(pair) && pair.length === 2))
    misuse(`Expected \`allow\` to be like [['billing', 'triage']], but got ${show(allow)}.`);
  const undeclared = [root, ...allow.flat()].find((name) => !known.has(agentKey(name)));
  if (undeclared !== undefined) misuse(`"${undeclared}" is in the options, but not in the hierarchy.`);
  const allowed = new Set(allow.map((pair) => pair.map(agentKey).join()));
  const tools = { ...Object.fromEntries(names.map((name) => [name, name])), ...options.tools };
  const taken: Graph = new Map();

  function faultsOf(handoff: Handoff): string[] {
    const [from, to] = [agentKey(handoff.from ?? root), agentKey(handoff.to)];
    if (!known.has(to)) return ['unknown target'];
    const isUpward = from !== to && !!findPath(declared, to, from);
    const isAllowed = allowed.has(`${from},${to}`) || declared.get(from)?.includes(to);
    if (isUpward && (isAllowed || handoff.kind === 'return')) return [];
    const loop = findPath(taken, to, from);
    link(taken, from, to);
    return [
      ...(isAllowed ? [] : [isUpward ? 'upward delegation' : 'not declared']),
      ...(loop ? [`cycle ${[from, ...loop].join(' → ')}`] : []),
    ];
  }

  const judged = handoffsOf(trajectory, { root, tools }).map((handoff) => ({ handoff, faults: faultsOf(handoff) }));
  const lines = judged.map(({ handoff, faults }) => arrow(handoff) + (faults.length ? `  ✗ ${faults.join('; ')}` : ''));
  return {
    pass: judged.every(({ faults }) => !faults.length),
    claim: 'the hand-offs {not}to follow the hierarchy',
    found: handoffList(trajectory, lines),
  };
}
