import { oneLine, printable } from '../core/text.js';

export interface JunitCase {
  classname: string;
  name: string;
  ms?: number;
  /** An `error` is for a case that came to no result. */
  ending?: 'failure' | 'error' | 'skipped';
  /** Why it ended so. The first line is the message. */
  reason?: string;
  output?: string;
}

const xml = (text: string): string =>
  printable(text)
    .replace(/[\ufffe\uffff\p{Surrogate}]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function tag(name: string, attributes: Record<string, string | number>, inner = ''): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${xml(oneLine(`${value}`))}"`);
  return `<${name}${pairs.join('')}${inner ? `>${inner}</${name}>` : '/>'}`;
}

const seconds = (ms: number): string => (ms / 1000).toFixed(3);

function testcase({ classname, name, ms = 0, ending, reason = '', output }: JunitCase): string {
  const message = reason.split('\n')[0] || 'The test failed.';
  const end = ending && tag(ending, ending === 'skipped' ? {} : { message }, xml(reason));
  const inner = (end ?? '') + (output ? tag('system-out', {}, xml(output)) : '');
  return tag('testcase', { classname, name, time: seconds(ms) }, inner);
}

export function junitReport(cases: JunitCase[], { startedAt, ms }: { startedAt: string; ms: number }): string {
  const count = (ending: JunitCase['ending']): number => cases.filter((each) => each.ending === ending).length;
  const totals = {
    name: 'reprise',
    tests: cases.length,
    failures: count('failure'),
    errors: count('error'),
    time: seconds(ms),
  };
  const attributes = { ...totals, skipped: count('skipped'), timestamp: startedAt.slice(0, 19) };
  const suite = tag('testsuite', attributes, `\n${cases.map((each) => `${testcase(each)}\n`).join('')}`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${tag('testsuites', totals, `\n${suite}\n`)}\n`;
}
