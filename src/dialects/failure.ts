// What an error of a model API is about. Its status does not tell: Anthropic bills with a 400, and OpenRouter moderates
// with a 403. Gateways pass on the errors of any provider, so the tables are not by dialect.
import { at, isObject, type Json, labelOf, listAt, textAt } from '../core/json.js';

interface ErrorPatterns {
  codes: RegExp;
  /** For providers that give no code. */
  messages: RegExp;
}

const patterns = (codes: string[], messages: string[]): ErrorPatterns => ({
  codes: new RegExp(`^(?:${codes.join('|')})$`, 'i'),
  messages: new RegExp(messages.join('|'), 'i'),
});

/** The same request would be refused again, with any key. */
const REFUSAL = patterns(
  [
    'context_length_exceeded|string_above_max_length|exceed_context_size_error|too_many_tokens|request_too_large',
    'content_filter|(?:image_)?content_policy_violation|moderation_blocked|ResponsibleAIPolicyViolation',
    // The Responses API's, for a response that has failed.
    'invalid_prompt|(?:bio|cyber)_policy|invalid_(?:base64_)?image\\w*|image_(?:file_)?too_(?:large|small)',
    'image_parse_error|unsupported_image_media_type|empty_image_file',
    // Gemini Interactions', for a blocked answer.
    '(?:image_)?(?:safety|recitation|prohibited_content)|spii|blocklist|content_blocked',
  ],
  [
    '(?:prompt|input) (?:is )?too long|maximum context length|exceeds? (?:the )?(?:available )?context (?:size|window|length|limit)',
    'exceeds the maximum number of tokens allowed|ContextWindowExceededError|ContentPolicyViolationError',
    'input was flagged|blocked by content filtering policy|content violates usage guidelines',
  ],
);

/** The key, the bill or the account's limits. */
const ACCOUNT = patterns(
  [
    'invalid_api_key|api_key_\\w+|authentication_error|auth_error|permission_error|expired_key|unauthenticated|permission_denied',
    'billing_\\w+|insufficient_(?:quota|credits|balance)|budget_exceeded|account_deactivated|arrearage',
    'rate_limit_\\w+|usage_limit_reached|resource_exhausted|organization_restricted',
    '(?:ExpiredToken|UnrecognizedClient|InvalidSignature|AccessDenied|ServiceQuotaExceeded|Throttling)Exception',
  ],
  [
    '(?:incorrect|invalid|missing) (?:x-)?api[ -]key|api key (?:is )?(?:not valid|not found|invalid|expired)|valid api key',
    'credit balance is too low|insufficient (?:credits|balance)|billing hard limit|budget has been exceeded',
    'reached your specified (?:workspace )?api usage limits|exceeded your current quota|out of extra usage',
    'organization (?:has been disabled|must be verified)|credential is only authorized',
    'enable billing|user location is not supported|not allowed for this account',
  ],
);

/** The object or text in a reply or an event that says what went wrong. Gemini's stream is a list, even of an error. */
export function errorIn(data: Json | undefined): Json | undefined {
  const body = Array.isArray(data) ? data[0] : data;
  const error = at(body, 'error') ?? at(body, 'response', 'error') ?? at(body, 'choices', 0, 'error');
  return error && (!isObject(error) || Object.values(error).some(Boolean)) ? error : undefined;
}

export function errorMessageIn(data: Json | undefined): string | undefined {
  const error = errorIn(data) ?? data;
  return textAt(error) ?? textAt(error, 'message') ?? textAt(error, 'Message') ?? textAt(error, 'detail');
}

/** Only an error's own fields count, as others may quote the request. */
function matches({ codes, messages }: ErrorPatterns, data: Json | undefined, awsType = ''): boolean {
  const error = errorIn(data) ?? data;
  const holders = [error, at(error, 'innererror'), at(error, 'metadata'), ...listAt(error, 'details')];
  const labels = holders.flatMap((each) =>
    ['code', 'type', 'status', 'reason', 'error_type'].map((key) => labelOf(at(each, key))),
  );
  const message = errorMessageIn(data);
  return [...labels, awsType.replace(/:.*/, '')].some((label) => codes.test(label)) || messages.test(message ?? '');
}

/** `awsType` is the header `x-amzn-errortype`. */
export const isAboutAccount = (data: Json | undefined, awsType?: string): boolean => matches(ACCOUNT, data, awsType);

/** True for an error such as a content filter's or a context limit's. */
export const isRefusal = (data: Json | undefined): boolean =>
  (matches(REFUSAL, data) || !!at(errorIn(data), 'metadata', 'flagged_input')) && !isAboutAccount(data);
