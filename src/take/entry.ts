import type { Recording, Redacted, World } from '../core/exchange.js';
import { withGatewayHeaders } from '../dialects/vercel-gateway/older-recordings.js';
import type { Fingerprint, Side } from '../match/fingerprint.js';
import type { Fingerprinter } from '../match/fingerprinter.js';
import { unusualFolders } from '../match/paths.js';
import type { WriteBack } from '../match/write-back.js';
import type { Redactor } from '../redact/redactor.js';
import { presentRouteOf } from '../upstream/former-routes.js';
import { sharingParts } from './shared-parts.js';

export const recordingKey = (cassette: string, file: string, id: string): string => `${cassette}/${file}#${id}`;

/** A recording in its file. Its request is scanned only once something needs the fingerprint. */
export class Entry implements Side {
  /** Stays the same when the file is read again. */
  readonly key: string;
  readonly world: World;
  readonly aliases?: Record<string, string>;
  readonly hasSortedKeys: boolean;
  /** The folders of its run that have a space or the like in them. */
  readonly unusual: string[];
  writeBack?: WriteBack;
  #print?: Fingerprint;

  constructor(
    readonly cassette: string,
    readonly file: string,
    readonly recording: Redacted<Recording>,
    private readonly fingerprinter: Fingerprinter,
    private readonly redactor: Redactor,
  ) {
    this.key = recordingKey(cassette, file, recording.id);
    recording.request.route = presentRouteOf(recording.request.route);
    recording.request.headers = withGatewayHeaders(recording);
    this.world = recording.world;
    this.unusual = unusualFolders(this.world.folders);
    this.aliases = recording.aliases;
    // Pydantic AI's serializer writes each body as YAML with sorted keys.
    this.hasSortedKeys = recording.imported?.format === 'pydantic-ai';
    redactor.modelValues.adopt(recording.modelWrote);
  }

  get print(): Fingerprint {
    return this.#print ?? this.scan();
  }

  /** Gives `print`. The parts that equal those of `similar`, which has been scanned already, are not scanned again. */
  scan(similar?: Fingerprint): Fingerprint {
    if (this.#print) return this.#print;
    const { request } = this.recording;
    const { body, shared } = sharingParts(request.body, similar?.request.body ?? null);
    request.body = body;
    // What is a secret here may not have been known as one where this was recorded.
    this.#print = this.fingerprinter.of(this.redactor.plain(request, shared), this.unusual);
    return this.#print;
  }
}
