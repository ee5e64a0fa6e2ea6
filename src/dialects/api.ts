import type { Headers } from '../core/exchange.js';
import type { JsonObject } from '../core/json.js';
import type { BodyShape } from './body-shapes.js';
import type { Dialect } from './dialect.js';
import type { Renderer } from './scripting/draft.js';
import type { EmbeddingsWriter } from './scripting/embeddings.js';
import type { ErrorFormat } from './scripting/errors.js';
import type { SocketApi } from './socket-api.js';

type FieldPath = (string | number)[];

/** A route whose own API this is. */
export interface Provider {
  /** Its scripted errors, if they are not the API's. */
  errors?: ErrorFormat;
  /** Paths that get its scripted errors, whatever the route and the dialect. */
  errorPaths?: RegExp;
  /** True if an endpoint's body shape is checked here too. At other providers the path is enough. */
  needsBodyShape?: boolean;
}

/** What Reprise's judge asks a model. */
export interface JudgeQuestion {
  route: string;
  /** What the route's paths for this API start with, if that is known. */
  base?: string;
  model: string;
  system: string;
  user: string;
  /** The JSON Schema of the reply, and a name for it. */
  schema: JsonObject;
  schemaName: string;
  /** Empty, or `{ temperature }`. */
  sampling: JsonObject;
}

export type JudgeRequestWriter = (question: JudgeQuestion) => { path: string; body: JsonObject };

/** All that Reprise knows about one model API. Each folder here exports one from its `index.ts`. */
export interface Api {
  dialect: Dialect;
  /** The paths of its POST requests. With a shape, the body must have it too. */
  endpoints: [RegExp, Dialect, BodyShape?][];
  sockets?: [RegExp, SocketApi][];
  /** By the name of the route. */
  providers?: Record<string, Provider>;
  /** Where a tool's definition has its name, if not at `name`, and its schema; and the keys that group several tools. */
  tools?: { nameAt?: FieldPath; schemaAt: FieldPath; groupKeys?: string[] };
  scripted: {
    renderer: Renderer;
    errors: ErrorFormat;
    embeddings?: [RegExp, EmbeddingsWriter][];
    tokenCount?: { path: RegExp; body(count: number): object };
  };
  judge?: {
    /** Where the judge's request has its system prompt, by which it is known in a cassette. */
    promptAt: FieldPath;
    /** Loaded on first use, as replay does not need it. */
    load(): Promise<{ judgeRequest: JudgeRequestWriter }>;
  };
  /** Finds the model's name in a path, for an API that puts it there. */
  modelInPath?: RegExp;
  /** For an API that names the model in a header. The first is that of a generation. */
  modelHeaders?: string[];
  /** What its clients always send and no recording keeps. Reprise adds these when it sends a request itself. */
  clientHeaders?: Headers;
  /** Present if a request can be sent to another route that speaks the API. */
  portable?: {
    /** The end of the path, which follows the route's base. */
    endpoint: RegExp;
    /** The base at a route of the user's. */
    usualBase: string;
    /** The dialect whose base it shares at a provider's route, if it has none of its own. */
    baseOf?: string;
    /** True if the query is the API's. Otherwise it is the provider's, as Azure's `api-version` is, and is dropped. */
    keepsQuery?: boolean;
  };
}
