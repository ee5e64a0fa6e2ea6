import { completion, sendJson } from '../../../support/chat.mjs';

/** A model that always says `text`, and to which all texts mean the same. */
export const saying =
  (text) =>
  ({ url }, response) =>
    sendJson(
      response,
      url.endsWith('embeddings') ? { data: [{ embedding: [1] }, { embedding: [1] }] } : completion(text),
    );
