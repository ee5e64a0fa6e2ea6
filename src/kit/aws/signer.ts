import type { IncomingHttpHeaders } from 'node:http';
import { parse } from 'node:querystring';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { Hash } from '@smithy/core/serde';
import { SignatureV4 } from '@smithy/signature-v4';
import { messageOf, RepriseError } from '../../core/error.js';
import type { Environment } from '../../core/exchange.js';
import { splitQuery } from '../../core/query.js';
import { awsFiles, hasAwsLogin, namedAwsProfile } from '../../upstream/cloud-logins.js';
import { regionOfAwsHost, type SigningScope } from '../../upstream/regions.js';
import { DUMMY_KEY } from '../../upstream/routes.js';
import type { Signer, UnsignedRequest } from '../../upstream/signer.js';

interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

const OF_OLD_SIGNATURE = /^(?:authorization|date|x-amz-(?:date|security-token|content-sha256))$/;
/** Other headers may be changed on the way, and AWS does not ask for them to be signed. */
const SIGNED = /^(?:content-type$|x-amzn?-)/;
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

function noCredentials(why: string): RepriseError {
  const advice =
    'Where Reprise starts, set AWS_PROFILE (after aws sso login, if it uses SSO), or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
  return new RepriseError(
    'no_credentials',
    `This request has to go live, but cannot be signed for AWS: ${why}. ${advice}`,
  );
}

/** A SigV4 signature covers the host and the path, so the client's is good only for the proxy. */
export class AwsSigner implements Pick<Signer, 'sign'> {
  #chain?: () => Promise<Credentials>;

  constructor(private readonly env: Environment) {}

  async sign(
    url: URL,
    { method, path, headers, body }: UnsignedRequest,
    scope: SigningScope,
  ): Promise<IncomingHttpHeaders> {
    const signer = new SignatureV4({
      credentials: await this.#credentials(scope.keyId),
      region: regionOfAwsHost(url.hostname) ?? scope.region,
      service: scope.service,
      sha256: Hash.bind(null, 'sha256'),
    });
    const kept = Object.entries(headers).filter(([name]) => !OF_OLD_SIGNATURE.test(name));
    const covered = kept.filter(([name]) => SIGNED.test(name)).map(([name, value]) => [name, String(value)]);
    const [pathname, search] = splitQuery(path);
    const signed = await signer.sign({
      method,
      protocol: url.protocol,
      hostname: url.hostname,
      path: pathname,
      query: parse(search) as Record<string, string | string[]>,
      headers: { ...Object.fromEntries(covered), host: url.host },
      body: body ?? undefined,
    });
    return { ...Object.fromEntries(kept), ...signed.headers };
  }

  async #credentials(clientsKeyId: string): Promise<Credentials> {
    const { env } = this;
    const [accessKeyId, secretAccessKey, sessionToken] = ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN'].map(
      (name) => env[`AWS_${name}`]?.trim().replace(DUMMY_KEY, '') || undefined,
    );
    const profile = namedAwsProfile(env);
    // Given both, boto3 takes the keys and the JavaScript SDK the profile. The client's signature shows which.
    if (accessKeyId && secretAccessKey && (!profile || accessKeyId === clientsKeyId))
      return { accessKeyId, secretAccessKey, sessionToken };
    // With nothing to find, the chain would end at the metadata address.
    if (!hasAwsLogin(env)) throw noCredentials('there are no credentials');
    // Naming a profile makes the chain pass over the process's variables, which may hold our dummy.
    this.#chain ??= defaultProvider({
      ...awsFiles(env),
      profile: profile || 'default',
      ignoreCache: true,
      logger: QUIET,
    });
    const found = await this.#chain().catch((error) => {
      throw noCredentials(messageOf(error).replace(/\.$/, ''));
    });
    if (found.accessKeyId === DUMMY_KEY) throw noCredentials("there is only Reprise's dummy key");
    return found;
  }
}
