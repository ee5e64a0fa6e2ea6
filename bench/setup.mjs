// What the benchmark needs from outside the product: programs on the PATH, and the peers from npm.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';

/** A failure whose message says all there is to say. */
export class BenchError extends Error {}

const ADVICE = {
  wrk: 'It makes the load. Install it (apt install wrk, brew install wrk), or run: npm run bench -- start first-pass',
  java: 'WireMock needs Java 11 or later. Install it, or leave WireMock out: npm run bench -- bare aimock reprise',
};

export function requireProgram(name) {
  const { error, status } = spawnSync(name, ['--version']);
  // macOS has a `java` that only says that Java is missing. wrk exits 1 after it prints its version.
  if (error || (status && name !== 'wrk')) throw new BenchError(`${name} is not installed. ${ADVICE[name] ?? ''}`);
}

const prefixOf = (name, version) => path.join(import.meta.dirname, '.peers', `${path.basename(name)}-${version}`);

export const peerFile = (name, version, file) => path.join(prefixOf(name, version), 'node_modules', name, file);

export function installPeer(name, version) {
  if (existsSync(peerFile(name, version, 'package.json'))) return;
  console.error(`Installing ${name}@${version} into bench/.peers`);
  const quiet = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  const args = ['install', '--prefix', prefixOf(name, version), ...quiet, `${name}@${version}`];
  const { status } = spawnSync('npm', args, { stdio: ['ignore', 'ignore', 'inherit'] });
  if (status !== 0) throw new BenchError(`npm could not install ${name}@${version}.`);
}
