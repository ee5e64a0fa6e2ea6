import type { IncomingHttpHeaders } from 'node:http';
import type { Environment } from '../core/exchange.js';
import { awsRegion } from './cloud-logins.js';

// A request may choose among its provider's regions, as its SDK would have. The patterns admit no other host.

export interface RequestHead {
  rest: string;
  headers: IncomingHttpHeaders;
}

const AWS_REGION = '[a-z]{2}(?:-gov)?-[a-z]+-\\d+';
const SCOPE = /^AWS4-HMAC-SHA256 +Credential=([^/]*)\/\d{8}\/([\w-]+)\/([\w-]+)\/aws4_request/;
const IN_ARN = new RegExp(`^/model/arn(?::|%3A)[a-z-]+(?::|%3A)bedrock(?::|%3A)(${AWS_REGION})(?::|%3A)`);
const IN_HOST = new RegExp(`\\.(${AWS_REGION})\\.(?:vpce\\.)?(?:amazonaws\\.com(?:\\.cn)?|api\\.aws)$`);
const ALONE = new RegExp(`^${AWS_REGION}$`);

export interface SigningScope {
  keyId: string;
  region: string;
  service: string;
}

/** What a request was signed for, if it has a SigV4 signature. */
export function scopeOf({ authorization = '' }: IncomingHttpHeaders): SigningScope | undefined {
  const [, keyId = '', region = '', service] = SCOPE.exec(authorization) ?? [];
  return service ? { keyId, region, service } : undefined;
}

export const regionOfAwsHost = (hostname: string): string | undefined => IN_HOST.exec(hostname)?.[1];

function regionOf(env: Environment, call?: RequestHead): string {
  const asked = call && (scopeOf(call.headers)?.region ?? IN_ARN.exec(call.rest)?.[1]);
  return asked && ALONE.test(asked) ? asked : (awsRegion(env) ?? 'us-east-1');
}

export const mantleUrl = (env: Environment, call?: RequestHead): string =>
  `https://bedrock-mantle.${regionOf(env, call)}.api.aws`;

export function bedrockUrl(env: Environment, call?: RequestHead): string {
  const region = regionOf(env, call);
  return `https://bedrock-runtime.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
}

const LOCATION = /^\/v1\w*\/projects\/[^/]+\/locations\/(global|us|eu|[a-z]+-[a-z]+\d+)(?:[/:?]|$)/;

export function vertexUrl(env: Environment, call?: RequestHead): string {
  const location = LOCATION.exec(call?.rest ?? '')?.[1] ?? (env.GOOGLE_CLOUD_LOCATION || 'global');
  if (location === 'us' || location === 'eu') return `https://aiplatform.${location}.rep.googleapis.com`;
  return `https://${location === 'global' ? '' : `${location}-`}aiplatform.googleapis.com`;
}
