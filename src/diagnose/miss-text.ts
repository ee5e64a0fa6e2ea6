import { MCP } from '../core/exchange.js';
import { oneLine, plural, printable } from '../core/text.js';
import type { Miss, PlaceChange } from '../take/miss.js';
import type { Cause, LiveReason } from '../take/tally.js';

type Described = Omit<Miss, 'signature' | 'repair'>;

const SHOWN_CHANGES = 3;
export const LEARN = 'reprise learn -- COMMAND';

const marking = (tool: string): [string, string] => [
  `If ${tool} changes nothing on its server, add to reprise.config.json:`,
  `"mcpReadOnly": ${JSON.stringify([tool])}`,
];

export function situation({ reason, folder, nearest, detail, target }: Described): string | undefined {
  if (reason === 'state' || reason === 'crossed') return detail;
  if (reason === 'no-cassette') return `nothing is recorded in ${folder}`;
  if (reason === 'unknown')
    return `no recording in ${folder} is for this ${target.startsWith(MCP) ? 'call' : 'endpoint'}`;
  if (reason === 'further') return `the conversation goes on past its last recorded turn (${nearest?.turn})`;
  if (reason === 'used-up')
    return `this request was recorded ${plural(nearest?.repeats ?? 1, 'time')}, and is now sent more often`;
  return undefined;
}

function inOneLine({ place, recorded, present }: PlaceChange): string {
  if (recorded === undefined && present === undefined) return place;
  return `${place}: recorded ${recorded ?? 'nothing'}, now ${present ?? 'nothing'}`;
}

/** The message that the client gets. */
export function missLine(miss: Described): string {
  const why = situation(miss) ?? `the first difference is in ${inOneLine(miss.changes[0] as PlaceChange)}`;
  const again = miss.isPastFork ? 'Fork with --mcp-mode record' : 'Record it with --mode record';
  const record = miss.obstacle ? `${again}: ${miss.obstacle}.` : 'Record it with --mode auto.';
  const advice = miss.noise === 'likely' ? `This looks like noise. Run: ${LEARN}` : record;
  const mark = miss.unmarkedTool ? ` ${marking(miss.unmarkedTool).join(' ')}` : '';
  const damage = miss.damage[0] ? ` Also: ${miss.damage[0]}` : '';
  const script = miss.hasScript ? 'no rule of the script applies, and ' : '';
  const what = `cassette "${miss.cassette}" has no recording for ${miss.target}`;
  return printable(oneLine(`Reprise: ${script}${what}: ${why}. ${advice}${mark}${damage}`));
}

/** Variables may be set before it, so it need not begin the command. */
const RECORDING = /\breprise (run|serve) --mode auto/;

export function remedies(cause: Cause, recordAgain: string): [string, string][] {
  const them = cause.count > 1 ? 'them' : 'it';
  const command = cause.obstacle ? recordAgain.replace(/(?<=mode[ =])auto/i, 'record') : recordAgain;
  const list: [string, string][] = [];
  const [, verb] = RECORDING.exec(recordAgain) ?? [];
  const learn = verb === 'run' ? recordAgain.replace(RECORDING, 'reprise learn') : LEARN;
  if (cause.noise === 'likely') return [['This looks like noise:', learn]];
  if (cause.noise) list.push(['If it varies by itself:', learn]);
  if (cause.unmarkedTool) list.push(marking(cause.unmarkedTool));
  if (cause.isPastFork) return [...list, ['To run the tools from the start, fork with:', '--mcp-mode record']];
  const label = cause.reason === 'changed' ? `Record ${them} again:` : `Record ${them}:`;
  list.push([verb === 'serve' ? `To record ${them}, restart as:` : label, command]);
  if (cause.repairs.length)
    list.push([`Or keep the answer${cause.count > 1 ? 's' : ''}:`, `reprise accept ${cause.id}`]);
  return list;
}

/** The first `most` differences, each under its place. */
export function changeLines({ changes, changeCount }: Described, most = changes.length): string[] {
  const shown = changes.slice(0, most);
  const lines = shown.flatMap(({ place, recorded, present }, index) => [
    ...(place === shown[index - 1]?.place ? [] : [place]),
    ...(recorded === undefined ? [] : [`  - ${recorded}`]),
    ...(present === undefined ? [] : [`  + ${present}`]),
  ]);
  const hint = shown.length < changes.length ? ' (to list them: reprise accept)' : '';
  if (changeCount > shown.length) lines.push(`and ${plural(changeCount - shown.length, 'more difference')}${hint}`);
  return lines;
}

function situationLines(miss: Described): string[] {
  const { nearest, target } = miss;
  const turn = target.startsWith(MCP) ? '' : `, turn ${nearest?.turn}`;
  const why = situation(miss);
  return [
    ...(nearest ? [`nearest: ${nearest.file}${turn}`] : []),
    ...(why ? [`${why[0]?.toUpperCase()}${why.slice(1)}.`] : []),
  ];
}

/** Why a test went live although it had recordings. */
export function liveText(reason: LiveReason): string {
  const { cassette, target, changes, noise, count } = reason;
  const lines = [...situationLines(reason), ...changeLines({ ...reason, changes: changes.slice(0, SHOWN_CHANGES) })];
  if (count > 1) lines.push(`The same cause sent ${plural(count - 1, 'other test')} live.`);
  if (noise === 'likely') lines.push(`This looks like noise, so the next run would go live too. Run: ${LEARN}`);
  return [`! went live  cassette "${cassette}", ${target}`, ...lines].map(oneLine).join('\n  ');
}

/** A cause in full, for the terminal. `recordAgain` is the command that would record. */
export function causeText(cause: Cause, recordAgain: string): string {
  const { changes, count, reason } = cause;
  const lines = situationLines(cause);
  if (cause.hasScript) lines.unshift('No rule of the script applies.');
  lines.push(...changeLines(cause, SHOWN_CHANGES), ...cause.damage);
  if (cause.obstacle) lines.push(`It cannot be added in auto: ${cause.obstacle}.`);
  if (reason === 'used-up') lines.push('If that is not intended, look for a new retry or loop.');
  const tool = changes.find(({ topic }) => topic === 'result');
  if (tool && reason === 'changed' && cause.noise !== 'likely') {
    lines.push(
      `${tool.tool ? `The tool ${tool.tool}` : 'A tool'} gave another result. If that is not intended, the fault is in the tool or its data.`,
    );
  }
  if (changes.some(({ recorded, present }) => recorded?.includes('REDACTED__') && !present?.includes('REDACTED__'))) {
    lines.push('REDACTED__NAME__ stands for a secret. Give the variable NAME any value of 12 characters or more.');
  }
  if (count > 1) {
    const others = plural(count - 1, 'other miss', 'other misses');
    const reach = cause.cassettes > 1 ? ` It affects ${plural(cause.cassettes, 'cassette')}.` : '';
    lines.push(`The same ${reason === 'changed' ? 'change' : 'cause'} explains ${others}.${reach}`);
  }
  const advice = remedies(cause, recordAgain);
  const width = Math.max(...advice.map(([label]) => (label.length < 30 ? label.length : 0)));
  // A command keeps its line breaks, or it would not run as it did.
  const actions = advice.map(([label, action]) => `${oneLine(label).padEnd(width)} ${action}`);
  const head = `✗ miss  cassette "${cause.cassette}", ${cause.target}`;
  return printable([...[head, ...lines].map(oneLine), ...actions].join('\n  '));
}
