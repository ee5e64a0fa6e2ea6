import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { SecureContext } from 'node:tls';
import type { Environment } from '../core/exchange.js';

/** Where Python, Go, curl and the AWS SDKs are told of a company's authority. Node reads none of them. */
const VARIABLES = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'AWS_CA_BUNDLE'];

/** Of a file or a folder. Skips what cannot be read, as the clients themselves do. */
export function certificatesIn(file?: string): string[] {
  try {
    if (!file) return [];
    if (statSync(file).isDirectory()) return readdirSync(file).flatMap((name) => certificatesIn(path.join(file, name)));
    return readFileSync(file, 'latin1').match(/-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]+-----/g) ?? [];
  } catch {
    return [];
  }
}

/** Options for `tls.connect`. */
export interface Trust {
  secureContext?: SecureContext;
}

/** Trusts the authorities that the user's variables name, as well as Node's own. */
export function trustOf(env: Environment): Trust {
  const files = [...VARIABLES.map((name) => env[name]), ...(env.SSL_CERT_DIR?.split(path.delimiter) ?? [])];
  const named = files.flatMap(certificatesIn);
  if (!named.length) return {};
  const tls = process.getBuiltinModule('node:tls');
  // Since Node 22.15. Unlike `rootCertificates`, it has what --use-system-ca adds.
  const usual: readonly string[] = Reflect.get(tls, 'getCACertificates')?.() ?? tls.rootCertificates;
  const ca = [...new Set([...named, ...certificatesIn(env.NODE_EXTRA_CA_CERTS), ...usual])];
  return { secureContext: tls.createSecureContext({ ca }) };
}
