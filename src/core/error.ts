export type ErrorCode =
  | 'bad_config'
  | 'bad_request'
  | 'bad_usage'
  | 'bad_verdict'
  | 'body_too_deep'
  | 'body_too_large'
  | 'cassette_damaged'
  | 'cassette_miss'
  | 'command_failed'
  | 'dummy_key'
  | 'forbidden'
  | 'internal'
  | 'listen_failed'
  | 'max_live'
  | 'no_credentials'
  | 'not_found'
  | 'overloaded'
  | 'run_damaged'
  | 'save_failed'
  | 'store_unavailable'
  | 'unknown_route'
  | 'upstream_failed';

const STATUSES: Partial<Record<ErrorCode, number>> = {
  forbidden: 403,
  not_found: 404,
  body_too_large: 413,
  internal: 500,
  upstream_failed: 502,
  overloaded: 503,
  store_unavailable: 503,
};

/** The HTTP status with which an error is sent. */
export const statusOf = (code: ErrorCode, otherwise = 400): number => STATUSES[code] ?? otherwise;

/** A fault that a user can act on. The message says what happened, where, and what to do next. */
export class RepriseError extends Error {
  override name = 'RepriseError';

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message || String(systemCode(error) ?? error.name) : String(error);

export const systemCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export const asRepriseError = (error: unknown): RepriseError =>
  error instanceof RepriseError ? error : new RepriseError('internal', messageOf(error));
