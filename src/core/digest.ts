import { hash } from 'node:crypto';

/** 132 bits of SHA-256, for keys in memory. */
export const digest = (data: string | Buffer): string => hash('sha256', data, 'base64').slice(0, 22);

const SHORTEST_RECALLED = 1024;
const LONGEST_RECALLED = 128 << 10;
const recent = new Array<{ text: string; digest: string } | undefined>(61);

/** `digest` for texts that often come twice. Comparing a long text is far quicker than hashing it. */
export function recalledDigest(text: string): string {
  if (text.length < SHORTEST_RECALLED || text.length > LONGEST_RECALLED) return digest(text);
  const place = text.length % recent.length;
  if (recent[place]?.text !== text) recent[place] = { text, digest: digest(text) };
  return recent[place].digest;
}

/** For names of files and folders. */
export const shortHash = (text: string, length: number): string => hash('sha256', text, 'hex').slice(0, length);

const SAMPLES = 96;
const sample = Buffer.alloc(SAMPLES);

/** A key for long bytes that costs almost nothing. Others may have the same, so what it finds must be compared. */
export function sampleOf(bytes: Buffer): string {
  const step = bytes.length / SAMPLES;
  for (let index = 0; index < SAMPLES; index++) sample[index] = bytes[Math.floor(index * step)] as number;
  return `${bytes.length} ${sample.toString('latin1')}`;
}
