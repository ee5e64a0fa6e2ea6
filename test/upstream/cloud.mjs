// Bedrock, Azure and Vertex AI on one loopback server. Signatures are checked by aws4, which shares no code with the SDK.
import aws4 from 'aws4';
import { sendJson } from '../support/chat.mjs';
import { REPLIES, STREAMS, send } from '../support/providers.mjs';

export const KEYS = {
  AWS_ACCESS_KEY_ID: 'ASIAMADEUPFORTESTS01',
  AWS_SECRET_ACCESS_KEY: 'made/up+secret/for/these/tests/0123456789',
  AWS_SESSION_TOKEN: 'made-up-session-token-0123456789',
};
export const ARN = 'arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/a1b2';
export const streamOf = (name, text = 'Hello') => STREAMS.find((each) => each.name === name).reply({ text });

/** `KEY/DATE/REGION/SERVICE/aws4_request` if the signature is right for what arrived. */
export function verified({ method, url, headers, body }) {
  const [, scope, names] = /Credential=(\S+), SignedHeaders=(\S+),/.exec(headers.authorization) ?? [];
  if (!names?.split(';').includes('host')) return undefined;
  const [accessKeyId, , region, service] = scope.split('/');
  const covered = Object.fromEntries(names.split(';').map((name) => [name, headers[name]]));
  const signer = new aws4.RequestSigner(
    { method, path: url, headers: covered, body, region, service, doNotModifyHeaders: true },
    { accessKeyId, secretAccessKey: KEYS.AWS_SECRET_ACCESS_KEY },
  );
  signer.datetime = headers['x-amz-date'];
  return signer.authHeader() === headers.authorization ? scope : undefined;
}

export function cloud(request, response) {
  const { url, headers } = request;
  const text = 'Hello';
  if (url.startsWith('/model/') && !headers.authorization?.startsWith('Bearer ') && !verified(request))
    return sendJson(response, { message: 'The signature does not match' }, 403);
  if (url.endsWith('/converse')) {
    const message = { role: 'assistant', content: [{ text }] };
    return sendJson(response, { output: { message }, stopReason: 'end_turn' });
  }
  if (url.endsWith('/converse-stream')) return send(response, streamOf('Converse'));
  if (url.endsWith('/invoke-with-response-stream')) return send(response, streamOf('InvokeModel'));
  if (/(?:\/invoke|:rawPredict)$/.test(url)) return send(response, REPLIES.anthropic({ text }));
  if (url.endsWith(':generateContent')) return send(response, REPLIES.gemini({ text }));
  if (url.startsWith('/openai/deployments/')) return send(response, REPLIES.chat({ text }));
  if (url.startsWith('/openai/responses?')) return send(response, REPLIES.responses({ text }));
  sendJson(response, { message: `Nothing is at ${url}` }, 404);
}
