import { shortHash } from '../../core/digest.js';
import { abridged, oneLine, plural } from '../../core/text.js';

const SEVERITIES = {
  damaged: 'error',
  secret: 'error',
  accepted: 'warning',
  old: 'warning',
  empty: 'warning',
  'unused-noise': 'warning',
  'shared-cassette': 'error',
  'leftover-state': 'error',
  'order-dependence': 'error',
  'unstable-request': 'error',
  race: 'error',
  'live-call': 'error',
  failing: 'error',
} as const;

export type FindingKind = keyof typeof SEVERITIES;

export interface Finding {
  /** The same for the same fault in the same place, from one check to the next. */
  id: string;
  kind: FindingKind;
  severity: 'error' | 'warning';
  /** The file, test, cassette or host that it is about. */
  subject: string;
  evidence: string[];
  remedy: string;
}

const MOST_EVIDENCE = 12;

export function finding(kind: FindingKind, subject: string, lines: string[], remedy: string): Finding {
  const evidence = abridged([...new Set(lines)], MOST_EVIDENCE);
  return { id: `${kind}-${shortHash(subject, 6)}`, kind, severity: SEVERITIES[kind], subject, evidence, remedy };
}

export const findingText = ({ id, severity, subject, evidence, remedy }: Finding): string =>
  [`${severity === 'error' ? '✗' : '!'} ${id}  ${subject}`, ...evidence, `Remedy: ${remedy}`].map(oneLine).join('\n  ');

export function countText(findings: Finding[]): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return `${plural(errors, 'error')}, ${plural(findings.length - errors, 'warning')}`;
}
