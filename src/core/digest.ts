import { hash } from 'node:crypto';

/** 132 bits of SHA-256, for keys in memory. */
export const digest = (data: string | Buffer): string => hash('sha256', data, 'base64').slice(0, 22);

/** For names of files and folders. */
export const shortHash = (text: string, length: number): string => hash('sha256', text, 'hex').slice(0, length);

const SAMPLES = 96;
const sample = Buffer.alloc(SAMPLES);

/** A key for long bytes that costs almost nothing. Others may have the same, so what it finds must be compared. */
export function sampleOf(bytes: Pick<Buffer, 'length' | 'at'>): string {
  const step = bytes.length / SAMPLES;
  for (let index = 0; index < SAMPLES; index++) sample[index] = bytes.at(Math.floor(index * step)) as number;
  return `${bytes.length} ${sample.toString('latin1')}`;
}
