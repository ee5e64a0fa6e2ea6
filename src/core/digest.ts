import { hash } from 'node:crypto';

/** 132 bits of SHA-256, for keys in memory. */
export const digest = (data: string | Buffer): string => hash('sha256', data, 'base64').slice(0, 22);

/** For names of files and folders. */
export const shortHash = (text: string, length: number): string => hash('sha256', text, 'hex').slice(0, length);
