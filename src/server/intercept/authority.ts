import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { AsnConvert } from '@peculiar/asn1-schema';
import {
  GeneralName,
  GeneralSubtree,
  GeneralSubtrees,
  id_ce_nameConstraints,
  NameConstraints,
} from '@peculiar/asn1-x509';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const YEAR_MS = 365 * 86_400_000;

export interface Authority {
  /** Its certificate, as PEM. */
  certificate: string;
  contextFor(host: string): Promise<SecureContext>;
}

function limitedTo(domains: string[]): x509.Extension {
  const subtrees = domains.map((dNSName) => new GeneralSubtree({ base: new GeneralName({ dNSName }) }));
  const constraints = new NameConstraints({ permittedSubtrees: new GeneralSubtrees(subtrees) });
  return new x509.Extension(id_ce_nameConstraints, true, AsnConvert.serialize(constraints));
}

/** A certificate authority for `domains` and the names below them, or else for any. Its key cannot be exported. */
export async function createAuthority(domains?: string[]): Promise<Authority> {
  const generate = (isExportable: boolean) => webcrypto.subtle.generateKey(ALGORITHM, isExportable, ['sign', 'verify']);
  const [own, leaf] = await Promise.all([generate(false), generate(true)]);
  const identifier = await x509.SubjectKeyIdentifierExtension.create(own.publicKey);
  const issuer = `CN=Reprise run ${identifier.keyId.slice(0, 12)}`;
  const common = {
    issuer,
    signingKey: own.privateKey,
    signingAlgorithm: ALGORITHM,
    // Some verifiers read a clock that a test has moved.
    notBefore: new Date(Date.now() - YEAR_MS),
    notAfter: new Date(Date.now() + YEAR_MS),
  };
  // Strict verifiers, such as Python 3.13, insist on the key usages and both key identifiers.
  const root = await x509.X509CertificateGenerator.create({
    ...common,
    subject: issuer,
    publicKey: own.publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      identifier,
      ...(domains ? [limitedTo(domains.filter((domain) => !isIP(domain)))] : []),
    ],
  });
  const key = KeyObject.from(leaf.privateKey).export({ type: 'pkcs8', format: 'pem' });

  async function issue(host: string): Promise<SecureContext> {
    const certificate = await x509.X509CertificateGenerator.create({
      ...common,
      subject: 'O=Reprise',
      publicKey: leaf.publicKey,
      extensions: [
        new x509.BasicConstraintsExtension(false, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
        new x509.AuthorityKeyIdentifierExtension(identifier.keyId),
      ],
    });
    return createSecureContext({ key, cert: certificate.toString('pem') });
  }

  const contexts = new Map<string, Promise<SecureContext>>();
  return {
    certificate: root.toString('pem'),
    contextFor(host) {
      const context = contexts.get(host) ?? issue(host);
      contexts.set(host, context);
      return context;
    },
  };
}
