import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';
import { ARN, cloud, KEYS, verified } from '../upstream/cloud.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

test("boto3 and the clouds' other Python SDKs record, and replay with no credentials", async () => {
  const box = await sandbox(cloud);
  for (const [mode, env, summary] of [
    ['auto', { ...KEYS, AWS_REGION: 'eu-west-3', AWS_DEFAULT_REGION: 'eu-west-3' }, '0 replayed, 6 recorded, 0 missed'],
    ['replay', {}, '6 replayed, 0 recorded, 0 missed'],
  ]) {
    const command = [here('../../.venv/bin/python'), here('python/clouds.py'), ARN];
    const { stdout, stderr } = await box.reprise(['run', '--mode', mode, '--', ...command], { env });
    expect(stderr).toContain(summary);
    expect(JSON.parse(stdout)).toEqual(Array(6).fill('Hello'));
  }
  expect(box.upstream.seen).toHaveLength(6);
  for (const request of box.upstream.seen.slice(0, 3)) expect(verified(request)).toContain('/eu-west-3/bedrock/');
});
