// Cloud SDKs want credentials before they send anything, and with none they ask a metadata address. Dummies are set
// only if there is no sign of real credentials, which the command may need for other services too.
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../core/exchange.js';
import { awsRegion, hasAwsLogin, hasGoogleLogin } from '../../upstream/cloud-logins.js';
import { DUMMY_KEY } from '../../upstream/routes.js';

interface CloudLogins {
  hasGoogleLogin: boolean;
  hasAwsLogin: boolean;
  hasAwsRegion: boolean;
}

type Variables = Record<string, string>;

/**
 * Cached, because the check reads several files and runs for every test. Short-lived, as a user may log in meanwhile.
 */
const loginCache = new LRUCache<Environment, CloudLogins>({
  max: 8,
  ttl: 2000,
  memoMethod: (env) => ({
    hasGoogleLogin: hasGoogleLogin(env),
    hasAwsLogin: !!(env.AWS_ACCESS_KEY_ID?.trim() || env.AWS_BEARER_TOKEN_BEDROCK?.trim()) || hasAwsLogin(env),
    hasAwsRegion: !!awsRegion(env),
  }),
});

function awsLogin(found: CloudLogins): Variables {
  if (found.hasAwsLogin) return {};
  const keys = { AWS_ACCESS_KEY_ID: DUMMY_KEY, AWS_SECRET_ACCESS_KEY: DUMMY_KEY };
  if (found.hasAwsRegion) return keys;
  // The SDKs insist on a region, though a replay is the same in all, and the dummy cannot go live.
  return { ...keys, AWS_REGION: 'us-east-1', AWS_DEFAULT_REGION: 'us-east-1' };
}

const BY_ROUTE: Partial<Record<string, (found: CloudLogins, base: string) => Variables>> = {
  vertex(found, base): Variables {
    if (found.hasGoogleLogin) return {};
    const { host } = new URL(base);
    return { GCE_METADATA_HOST: host, GCE_METADATA_IP: host, METADATA_SERVER_DETECTION: 'assume-present' };
  },
  bedrock: awsLogin,
  'bedrock-mantle': awsLogin,
};

/** The variables that log a route's SDKs in at `base`, if they need any. */
export const dummyLogin = (route: string, base: string, env: Environment): Variables =>
  BY_ROUTE[route]?.(loginCache.memo(env), base) ?? {};
