import { test } from 'vitest';
import { expectAll, LINUX, WINDOWS } from './machines.mjs';

const UNRANKED = '- Fast file pattern matching tool\n- Takes patterns\n- Returns matching file paths\n';
const files = (m, names = ['src/new.ts', 'srcB.ts', 'a.ts']) =>
  m.either(names, names.toReversed()).map((name) => m.under(m.root, name));

const OPENCODE = 'Some information about the environment you are running in:\n<env>\n  Platform: linux\n</env>';
const CLAUDE_CODE = 'You have been invoked in the following environment: \n - Platform: linux';

/** For each dialect, a request after calls of the tools that `results` names. */
const DIALECTS = {
  anthropic: (results, description, system, after = []) => ({
    path: '/anthropic/v1/messages',
    body: {
      model: 'm',
      system,
      tools: [{ name: 'glob', description }],
      messages: [
        { role: 'user', content: 'Go' },
        { role: 'assistant', content: results.map(([name]) => ({ type: 'tool_use', id: name, name, input: {} })) },
        {
          role: 'user',
          content: [
            ...results.map(([name, content]) => ({ type: 'tool_result', tool_use_id: name, content })),
            ...after.map((text) => ({ type: 'text', text })),
          ],
        },
      ],
    },
  }),
  responses: (results, description, instructions) => ({
    path: '/openai/v1/responses',
    body: {
      model: 'm',
      instructions,
      tools: [{ type: 'function', name: 'glob', description }],
      input: [
        { role: 'user', content: 'Go' },
        ...results.map(([name]) => ({ type: 'function_call', call_id: name, name, arguments: '{}' })),
        ...results.map(([name, output]) => ({ type: 'function_call_output', call_id: name, output })),
      ],
    },
  }),
};

// The last line of `a.ts` has no line end.
const grep = (paths, lines = ['one', 'two']) =>
  `Found 6 matches\n${paths.map((path) => `${path}:\n  Line 1: ${lines[0]}\n\n  Line 2: ${lines[1]}${path.endsWith('a.ts') ? '' : '\n'}`).join('\n\n')}`;
const skill = (paths, steps = '') =>
  `<skill_content name="lint">\n${steps}\n<skill_files>\n${paths.map((path) => `<file>${path}</file>\n`).join('')}</skill_files>\n</skill_content>`;

test.for(Object.keys(DIALECTS))("opencode's searches match in any order, with the same findings (%s)", async (name) => {
  const after = (results, description = UNRANKED, system = OPENCODE) =>
    DIALECTS[name](Object.entries(results), description, system);
  const all = (m) => after({ grep: grep(files(m)), glob: files(m).join('\n'), skill: skill(files(m)) });
  for (const from of [LINUX, WINDOWS]) await expectAll('replayed', { all }, { from });
  await expectAll('missed', {
    "another client's grep": (m) => after({ grep: grep(files(m)) }, UNRANKED, 'Be brief.'),
    "another client's glob": (m) => after({ glob: files(m).join('\n') }, UNRANKED, 'Be brief.'),
    "another client's skill": (m) => after({ skill: skill(files(m)) }, UNRANKED, CLAUDE_CODE),
    'another file': (m) => after({ glob: files(m, ['a.ts', m.either('b.ts', 'c.ts')]).join('\n') }),
    'a glob that ranks its files': (m) => after({ glob: files(m).join('\n') }, 'Lists files, newest first'),
    'another tool beside glob': (m) => after({ glob: 'No files found', bash: files(m).join('\n') }),
    'a search that ranks its findings': (m) => after({ search: grep(files(m)) }),
    'lines in another order': (m) => after({ grep: grep(files(m), m.either(['one', 'two'], ['two', 'one'])) }),
    "a skill's own list": (m) => after({ skill: skill(files(m), `<file>${files(m).join('</file>\n<file>')}</file>`) }),
  });
});

test("Claude Code's folder instructions match in any order, but not with other words", async () => {
  const reminder = (path, rule) => `<system-reminder>\nContents of ${path}:\n\n${rule}\n\n</system-reminder>`;
  const after = ([first, second], system = CLAUDE_CODE) =>
    DIALECTS.anthropic([['Read', 'a']], '', system, [`${first}\n`, second]);
  const read = (m, rule = 'Use "tabs"', system = CLAUDE_CODE) =>
    after(
      files(m, ['api/CLAUDE.md', 'lib/CLAUDE.md']).map((path) => reminder(path, rule)),
      system,
    );
  await expectAll('replayed', { read });
  await expectAll('missed', {
    'another client': (m) => read(m, 'Use tabs', OPENCODE),
    'another rule': (m) => read(m, m.either('Use tabs', 'Use spaces')),
    'other texts': (m) => after(m.either(['Stop', 'Go on'], ['Go on', 'Stop'])),
  });
});
