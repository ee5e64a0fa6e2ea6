import { RepriseError } from '../../core/error.js';
import type { Json } from '../../core/json.js';
import { readDocument } from '../config/document.js';
import { readCassetter } from './cassetter.js';
import { readHar } from './har.js';
import type { SourceFile } from './source.js';
import { readVcr, VCR_YAML } from './vcr.js';

/** A file that holds no recordings in a format that can be imported. */
export class UnknownFormat extends RepriseError {
  constructor(
    file: string,
    readonly why: string,
  ) {
    super('bad_usage', `Cannot import ${file}. ${why}.`);
  }
}

const NO_FORMAT =
  'It is no cassette of vcrpy, cassetter, Ruby VCR or pydantic-ai, and no HAR: it has no list of HTTP requests under "interactions", "http_interactions" or "log.entries"';
const TOML = "It is TOML. If it is cassetter's, make YAML of it with: cassetter convert FOLDER yaml";

export function readSource(file: string): SourceFile {
  if (/\.toml$/i.test(file)) throw new UnknownFormat(file, TOML);
  const document = readDocument(file, 'file', { code: 'bad_usage', yaml: VCR_YAML }) as Json;
  const source = readCassetter(document) ?? readVcr(document) ?? readHar(document);
  if (!source) throw new UnknownFormat(file, NO_FORMAT);
  return source;
}
