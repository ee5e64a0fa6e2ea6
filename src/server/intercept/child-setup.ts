import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Environment } from '../../core/exchange.js';
import { certificatesIn } from '../../upstream/certificates.js';

/** Each of these replaces a client's roots, so the bundle has to hold the usual ones too. */
const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'AWS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
  'HTTPLIB2_CA_CERTS',
  'DENO_CERT',
];
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const DIRECT = 'localhost,127.0.0.1,::1';

/** HTTPS_PROXY and its like. The user's NO_PROXY is replaced, or its hosts would bypass the interceptor. */
export function proxyVariables(url: string, socketPort: number): Record<string, string> {
  const upper = Object.entries({ HTTPS_PROXY: url, HTTP_PROXY: url, ALL_PROXY: url, NO_PROXY: DIRECT });
  const lower = upper.map(([name, value]) => [name.toLowerCase(), value]);
  // For preload.cjs: the proxy's URL, with the port for redirected sockets as its path.
  return { ...Object.fromEntries([...upper, ...lower]), REPRISE_INTERCEPT_URL: `${url}/${socketPort}` };
}

/** The files that a command needs to trust the authority and to load the preload. None holds a key. */
export class ChildSetup {
  readonly variables: Record<string, string>;
  readonly #folder = mkdtempSync(path.join(tmpdir(), 'reprise-intercept-'));

  constructor(certificate: string, env: Environment) {
    process.once('exit', this.remove);
    const bundleOf = (name: string, files: (string | undefined)[], usual: readonly string[] = []): string =>
      this.#write(name, `${[...new Set([certificate, ...files.flatMap(certificatesIn), ...usual])].join('\n')}\n`);
    const own = BUNDLE_VARIABLES.map((name) => env[name]);
    const bundle = bundleOf('bundle.pem', [...own, ...SYSTEM_BUNDLES], rootCertificates);
    const source = readFileSync(createRequire(import.meta.url).resolve('#intercept-preload'), 'utf8');
    const preload = `--require ${JSON.stringify(this.#write('preload.cjs', source))}`;
    this.variables = {
      ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
      NODE_EXTRA_CA_CERTS: bundleOf('extra.pem', [env.NODE_EXTRA_CA_CERTS]),
      NODE_OPTIONS: `${preload} ${env.NODE_OPTIONS ?? ''}`.trim(),
      // Node's own support reads the variables once, so it would not follow a test's take.
      ...(env.NODE_USE_ENV_PROXY && { NODE_USE_ENV_PROXY: '' }),
    };
  }

  readonly remove = (): void => {
    process.off('exit', this.remove);
    rmSync(this.#folder, { recursive: true, force: true });
  };

  #write(name: string, text: string): string {
    const file = path.join(this.#folder, name);
    writeFileSync(file, text);
    return file;
  }
}
