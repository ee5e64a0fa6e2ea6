// The files in format-1/ and format-2/ are as those formats' releases wrote them. They must never be changed or recorded again.
import { readdirSync } from 'node:fs';
import path from 'node:path';

export const FROZEN = path.join(import.meta.dirname, 'format-1');
const CASSETTE = path.join(FROZEN, 'cassettes', 'shop');

export const frozenFiles = () =>
  readdirSync(CASSETTE)
    .sort()
    .map((name) => path.join(CASSETTE, name));
