import type { RemoteTake } from './client.js';
import { postBlocking, readReply } from './post.js';

/** It blocks, so that the fixture can offer a plain property, and only the tests that read it pay for it. */
export function askRecordedAt({ id, url }: RemoteTake, token?: string): string {
  const reply = postBlocking({ url: `${new URL(url).origin}/_reprise/takes/${id}/clock`, body: '{}', token });
  return readReply(reply).recordedAt as string;
}
