import type { Config } from '../app/config/resolve.js';
import { examine } from '../app/hygiene/doctor.js';
import { print, printJson, table } from '../app/terminal/output.js';

const MARKS = { ok: '✓', warning: '!', error: '✗' };

export async function doctor(read: () => Config, json: boolean): Promise<number> {
  const results = await examine(read);
  const ok = results.every(({ status }) => status !== 'error');
  const rows = results.flatMap(({ id, status, evidence, remedy }) => [
    [`${MARKS[status]} ${id}`, evidence],
    ...(remedy ? [['', remedy]] : []),
  ]);
  if (json) printJson({ ok, results });
  else print(table(rows));
  return ok ? 0 : 1;
}
