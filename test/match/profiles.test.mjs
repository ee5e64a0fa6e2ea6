import { test } from 'vitest';
import { afterTool, CI, expectAll, LINUX, MAC, WINDOWS } from './machines.mjs';

const day = (m) => m.now.toISOString().slice(0, 10);
const shell = (m) => m.either('zsh', 'bash');
const slug = (m) => m.root.replace(/[^A-Za-z0-9]/g, '-');
const project = (m) => m.under(m.home, `.claude/projects/${slug(m)}`);
const geminiTemp = (m) => m.under(m.home, `.gemini/tmp/${m.either('shop', 'repo')}`);
const quoted = (path) => ({ body: afterTool(`Saved to: ${path}`), says: `Read ${path}` });

const claudeEnvironment = (m, more = '') =>
  `You have been invoked in the following environment: \n - Primary working directory: ${m.root}\n - Platform: ${m.os}\n - Shell: ${shell(m)}\n - OS Version: ${m.either('A 1', 'B 2')}${more}\n\nToday's date is ${day(m)}.`;
const claudeGit = (m) =>
  `# gitStatus\nThis is the git status at the start of the conversation.\n\nCurrent branch: ${m.either('cart', 'HEAD')}\n\n${m.either('Git user: Ana\n\n', '')}Status:\n${m.either('?? a.ts\n M b.ts', '(clean)')}\n\nRecent commits:\n${m.either('1a2b3c4 One\n5d6e7f8 Two', '9f8e7d6 Merge')}`;
const codexContext = (m, more = '') =>
  `<environment_context>\n  <cwd>${m.root}</cwd>\n  <shell>${shell(m)}</shell>\n  <current_date>${day(m)}</current_date>\n  <timezone>${m.zone}</timezone>\n${more}</environment_context>`;
const codexOutput = (m, code = 0, output = 'ok') =>
  `Chunk ID: ${m.either('a1b2c3', 'ffee00')}\nWall time: ${m.either('0.94', '1.2')} seconds\nProcess exited with code ${code}\nOriginal token count: ${m.either(9, 12)}\nOutput:\n${output}`;
const geminiContext = (m, more = '') =>
  `<session_context>\nThis is the Gemini CLI. We are setting up the context.\nToday's date is ${m.now.toLocaleDateString(m.either('de', 'en'), { dateStyle: 'full' })}.\nMy operating system is: ${m.os}\nThe temporary directory is: ${geminiTemp(m)}\n- **Workspace Directories:**\n  - ${m.root}\n\nShowing up to 200 items.\n\n${m.under(m.root, '')}\n${m.either('├───.DS_Store\n', '')}└───a.ts\n${more}</session_context>`;
const opencodeEnv = (m, more = '') =>
  `Some information about the environment you are running in:\n<env>\n  Working directory: ${m.root}\n  Workspace root folder: ${m.root}\n  Platform: ${m.os}\n  Today's date: ${m.now.toDateString()}\n</env>${more}`;
const agentId = (m) => m.either('af15a1870c01d9839', 'a0ae2486f8004fd24');
const claudeReport = (m, report = 'Found it', uses = 1) =>
  `${report}\nagentId: ${agentId(m)} (use SendMessage with to: '${agentId(m)}')\n<usage>subagent_tokens: 18\ntool_uses: ${uses}\nduration_ms: ${m.either(1597, 226)}</usage>`;
const claudeResumed = (m, name = agentId(m).slice(0, 7)) =>
  `{"success":true,"message":"Resuming agent ${name}","resumedAgentId":"${agentId(m)}","pin":{"id":"${agentId(m)}","ref":"${m.either('6884ea', '29254e')}"}}`;
const claudeNotice = (m, uses = 1) =>
  `<usage><subagent_tokens>18</subagent_tokens><tool_uses>${uses}</tool_uses><duration_ms>${m.either(1691, 80)}</duration_ms></usage>`;
const taskId = (m) => m.either('bc9gbyqzm', 'b8414ags1');
const taskFile = (m) =>
  m.under(m.temp, `claude-${m.either(501, 1001)}/${slug(m)}/${m.ids[0]}/tasks/${taskId(m)}.output`);
const codexSleep = (m, end = 'completed') => `Wall time: ${m.either(0.2036, 0.202)} seconds\nSleep ${end}.`;
const geminiSubagent = (m, more = '') =>
  `# Environment Context\n- **Workspace Directories:**\n  - ${m.root}\n- **Directory Structure:**\n\nShowing up to 200 items.\n\n${m.under(m.root, '')}\n${m.either('├───.DS_Store\n', '')}└───a.ts\n${more}`;
const pid = (m) => m.either(9861, 10465);
const geminiBackground = (m, output = 'up') =>
  `Command is running in background. PID: ${pid(m)}. Initial output:\n${output}`;
const sessionId = (m) => `ses_${m.either('d1e5d7383ffe9PrUDOXaicFkn2', 'd1e5d7365ffeFCJEmjK47zNjLu')}`;
const opencodeTask = (m, state = 'completed') => `<task id="${sessionId(m)}" state="${state}">\nFound it\n</task>`;
const withFile = (block) => (m) => ({ text: block(m), says: m.under(m.root, 'src/a.ts') });

/** These name the client's folders, so the proxy need not know them. */
const BLOCKS = {
  'Claude Code': withFile(claudeEnvironment),
  'Claude Code, bare': withFile((m) => `CWD: ${m.root}\nDate: ${day(m)}`),
  'Claude Code, git': claudeGit,
  'Claude Code, memory': (m) => ({
    text: `You have a persistent file-based memory at \`${m.under(project(m), 'memory/')}\`.`,
    says: m.under(project(m), 'memory/notes.md'),
  }),
  Codex: withFile(codexContext),
  'Codex, skills': (m) => `### Skill roots\n- \`r0\` = \`${m.under(m.home, '.codex/skills/.system')}\``,
  'Codex, output': (m) => ({ body: afterTool(codexOutput(m)) }),
  'Codex, script': (m) => ({
    body: afterTool(
      `Script completed\nWall time ${m.either(0.1, 0.3)} seconds\nOutput:\n{"chunk_id":"${m.either('a1', 'b2')}","wall_time_seconds":${m.either('7e-6', '0.2')},"exit_code":0,"original_token_count":${m.either(3, 4)}}`,
    ),
  }),
  'Codex, a running process': (m) => ({
    body: afterTool(codexOutput(m).replace('exited with code 0', `running with session ID ${m.either(4821, 77310)}`)),
    says: `{"session_id":${m.either(4821, 77310)}}`,
  }),
  'Gemini CLI': withFile(geminiContext),
  'Gemini CLI, output': (m) => ({ body: afterTool(`Output: ok\nProcess Group PGID: ${m.either(311, 90210)}`) }),
  'Gemini CLI, sub-agent': withFile(geminiSubagent),
  opencode: withFile(opencodeEnv),
  'opencode, shell tool': (m) =>
    `Executes a given command.\n\nBe aware: OS: ${m.os}, Shell: ${shell(m)}\n\nUse \`${m.under(m.temp, 'opencode')}\` for temporary work.`,
};

const SPILLS = {
  'Claude Code': (m) =>
    quoted(m.under(project(m), `${m.ids[0]}/tool-results/${m.either('b1x9k2m4q', 'bz07hh3ta')}.txt`)),
  'Gemini CLI': (m) =>
    quoted(
      m.under(geminiTemp(m), `tool-outputs/session-${m.ids[0]}/run_shell_command__run_shell_command_${+m.now}_1.txt`),
    ),
  opencode: (m) => quoted(m.under(m.home, `.local/share/opencode/tool-output/tool_${m.either('c1a9Xk', 'd77bQz')}`)),
};

test.for([LINUX, MAC, WINDOWS])("clients' own blocks from $os match", (from) =>
  expectAll('replayed', BLOCKS, { from }),
);

test.for([LINUX, MAC, WINDOWS])('files of long tool output from $os match', (from) =>
  expectAll('replayed', SPILLS, { from }),
);

test.for([LINUX, MAC, WINDOWS])('sub-agents and background commands from $os match, and their ids follow', (from) => {
  const after = (result, says) => (m) => ({ body: afterTool(result(m)), says: says && `Stop ${says(m)}` });
  const cases = {
    'Claude Code, report': after(claudeReport, agentId),
    'Claude Code, resumed': after(claudeResumed, agentId),
    'Claude Code, notice': after(claudeNotice),
    'Claude Code, command': after(
      (m) => `Command running in background with ID: ${taskId(m)}. Output is being written to: ${taskFile(m)}. Wait.`,
      (m) => `${taskId(m)} and read ${taskFile(m)}`,
    ),
    'Codex, sleep': after(codexSleep),
    'Gemini CLI, running': after(geminiBackground, pid),
    'Gemini CLI, moved': after((m) => `Command moved to background (PID: ${pid(m)}). Output hidden.`, pid),
    opencode: after(opencodeTask, sessionId),
  };
  return expectAll('replayed', cases, { from });
});

test('what a sub-agent or a background command did is content', () =>
  expectAll('missed', {
    'a report': (m) => claudeReport(m, m.either('Found it', 'Not found')),
    'the tools in a report': (m) => claudeReport(m, 'Found it', m.either(1, 2)),
    'the tools in a notice': (m) => claudeNotice(m, m.either(1, 2)),
    'the name of a resumed agent': (m) => claudeResumed(m, m.either('tester', 'writer')),
    'a duration alone': (m) => `duration_ms: ${m.either(1597, 226)}`,
    'an agent id alone': (m) => `agentId: ${agentId(m)}`,
    'a task id alone': (m) => `Order with ID: ${taskId(m)}`,
    'a folder that is not for tasks': (m) => m.under(m.temp, `claude-0/${slug(m)}/notes.txt`),
    'how a sleep ended': (m) => codexSleep(m, m.either('completed', 'interrupted by new input')),
    'rules after a sub-agent’s listing': (m) => geminiSubagent(m, m.either('Use tabs', 'Use spaces')),
    'first output': (m) => geminiBackground(m, `PID: ${m.either(1, 2)}`),
    'the state of a task': (m) => opencodeTask(m, m.either('completed', 'error')),
  }));

test.for([LINUX, MAC, WINDOWS])('a proxy in a container learns the folders of $os from the blocks', (from) => {
  const container = (machine) => ({ ...machine, root: '/proxy', home: '/root', temp: '/tmp' });
  const cases = Object.entries(BLOCKS).map(([name, make]) => [
    name,
    (m) => {
      const client = m.either(from, CI);
      return make({ ...m, root: client.root, home: client.home, temp: client.temp });
    },
  ]);
  return expectAll('replayed', Object.fromEntries(cases), { from: container(from), to: container(CI) });
});

test('what stands beside those blocks, or only looks like them, is content', () => {
  const rule = (m) => m.either('Use tabs', 'Use spaces');
  return expectAll('missed', {
    'a platform line alone': (m) => ` - Platform: ${m.either('darwin', 'linux')}`,
    'a platform line after the block': (m) => `${claudeEnvironment(m)}\n\n - Platform: ${m.either('iOS', 'Android')}`,
    'another line in the block': (m) => claudeEnvironment(m, `\n - Model: ${m.either('a', 'b')}`),
    'a date line alone': (m) => `Today's date is ${m.either('2020-01-01', '2020-01-02')}.`,
    'git status from a tool': (m) => ({ body: afterTool(`Current branch: ${m.either('a', 'b')}\nRecent commits:\n`) }),
    'instructions after the git status': (m) => `${claudeGit(m)}\n\n${rule(m)}`,
    "Codex's sandbox": (m) => codexContext(m, `  <network>${m.either('on', 'off')}</network>\n`),
    'a shell tag alone': (m) => `<shell>${shell(m)}</shell>`,
    'an exit code': (m) => ({ body: afterTool(codexOutput(m, m.either(0, 1))) }),
    "a wall time in the command's output": (m) => ({
      body: afterTool(codexOutput(m, 0, `Wall time: ${m.either(1, 2)} seconds`)),
    }),
    'instructions after the listing': (m) => geminiContext(m, `\n${rule(m)}\n`),
    'a process group in the middle': (m) => ({ body: afterTool(`a\nProcess Group PGID: ${m.either(1, 2)}\nb`) }),
    'instructions after opencode’s block': (m) => opencodeEnv(m, `\nPlatform: ${m.either('iOS', 'Android')}`),
    'another folder of the project': (m) => codexContext({ ...m, root: `${m.root}/${m.either('api', 'web')}` }),
    'another memory file': (m) => m.under(project(m), `memory/${m.either('a', 'b')}.md`),
  });
});

test("Gemini CLI's skills match in any order, but not with another description, and a user's own list keeps its order", async () => {
  const context = 'This is the Gemini CLI. We are setting up the context.\nShowing up to 200 items.\n\n.';
  const gemini = (text, tools, first = context) => ({
    path: '/gemini/v1beta/models/flash:generateContent',
    body: { systemInstruction: { parts: [{ text }] }, tools, contents: [{ role: 'user', parts: [{ text: first }] }] },
  });
  const namesOn = (m) => m.either(['lint', 'deploy'], ['deploy', 'lint']);
  const withSkills = (m, about = 'Does "it"', first = context) => {
    const names = namesOn(m);
    const skill = (name) =>
      `  <skill>\n    <name>${name}</name>\n    <description>${about}</description>\n    <location>${m.root}/${name}/SKILL.md</location>\n  </skill>\n`;
    const description = `Activates a specialized agent skill by name (Available: '${names.join("', '")}').`;
    const name = { type: 'string', enum: names, description: 'The name of the skill to activate.' };
    const tool = { name: 'activate_skill', description, parametersJsonSchema: { properties: { name } } };
    return gemini(
      `<available_skills>\n${names.map(skill).join('')}</available_skills>`,
      [{ functionDeclarations: [tool] }],
      first,
    );
  };
  await expectAll('replayed', { skills: withSkills });
  await expectAll('missed', {
    'another client': (m) => withSkills(m, 'Does', 'Hi'),
    description: (m) => withSkills(m, m.either('Old', 'New')),
    prompt: (m) =>
      gemini(
        namesOn(m)
          .map((name) => `<skill>${name}</skill>`)
          .join(),
      ),
    enum: (m) => gemini('Pick', [{ functionDeclarations: [{ name: 'pick', parameters: { enum: namesOn(m) } }] }]),
  });
});
