const OPAQUE_KEYS = new Set([
  'signature',
  'thoughtSignature',
  'thought_signature',
  'encrypted_content',
  'encrypted_index',
  'redactedContent',
  'b64_json',
  'embedding',
  'base64',
]);

/** Keys whose values are encoded, signed or encrypted, and so not text. */
export const isOpaqueKey = (key: string): boolean => OPAQUE_KEYS.has(key);

/** Keys that hold reasoning which the provider has signed: it must come back as it was sent. */
export const isSignedKey = (key: string): boolean =>
  key === 'thinking' || key === 'reasoningContent' || key === 'reasoning_details';
