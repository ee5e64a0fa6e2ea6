import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { system, user } from '../../support/chat.mjs';
import { sandbox, tempFolder } from '../../support/sandbox.mjs';
import { openTake } from './takes.mjs';

const rules = [{ ignore: 'took \\d+ ms' }, { bind: 'order-\\w+' }, { ignorePath: 'messages[2].content' }];

test('the snapshot is the same in another folder, with other ids, secrets and times, in another order', async () => {
  const [laptop, ci] = [await sandbox(), await sandbox()];
  for (const [box, mode, number] of [
    [laptop, 'auto', 1],
    [ci, 'replay', 2],
  ]) {
    const secret = `a-made-up-secret-${number}`;
    const { turn, take, trajectory } = await openTake({ box, mode, rules, env: { SHOP_TOKEN: secret } });
    const [file, id] = [`${box.cwd}/cart.ts`, randomUUID()];
    const read = async () => {
      const task = `Read ${file} for ${id} at ${new Date().toISOString()}\r\nwith ${secret}`;
      const calls = [
        ['read', { file, id, due: '2031-05-06' }, `order-x${number} took ${number} ms`],
        ['save', {}, JSON.stringify({ to: `${tempFolder()}/out.txt`, url: `http://localhost:4000${number}` })],
      ];
      const messages = await turn([system('Be brief.'), user(task), user(`Noise ${number}`)], calls);
      if (box === ci) messages.push(...messages.splice(-2).reverse());
      await turn(messages, `Read ${file}.`);
    };
    const greet = () => turn([user('Hi')], 'Hello \x1b[2J');
    for (const work of box === ci ? [greet, read] : [read, greet]) await work();
    const found = await trajectory();
    expect(found.snapshot).toBe(`conversation
  user: Hi
  assistant: Hello \\u001b[2J
conversation
  user: Read <cwd>/cart.ts for <id> at <time>
    with <secret>
  call: read {"due":"2031-05-06","file":"<cwd>/cart.ts","id":"<id>"}
  result: <bound>
  call: save {}
  result: {"to":"<temp>/*/out.txt","url":"http://localhost:<port>"}
  assistant: Read <cwd>/cart.ts.
`);
    expect(JSON.stringify(found)).not.toContain(secret);
    expect((await take.close()).ok).toBe(true);
    if (box === laptop) cpSync(laptop.dir, ci.dir, { recursive: true });
  }
});
