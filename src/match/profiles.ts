import { at, type Json, mapStrings } from '../core/json.js';
import type { Dialect } from '../dialects/dialect.js';

export type Client = 'claude-code' | 'codex' | 'gemini-cli' | 'opencode';

/** What a client adds to its requests about the machine that it runs on. In each pattern, the groups are what counts. */
export interface Profile {
  client: Client;
  /** Text without which the block cannot be there. It is looked for first, which is quickest if it begins with a rare sign. */
  marker: string;
  /** The client's own block. The other patterns apply only inside it. */
  block: RegExp;
  ignore?: RegExp;
  /** An id that the client made up and that the model may quote. */
  bind?: RegExp;
  /** Folders that the block names, for a proxy that runs somewhere else than the client. */
  cwd?: RegExp;
  root?: RegExp;
  home?: RegExp;
  temp?: RegExp;
}

export const PROFILES: Profile[] = [
  {
    client: 'claude-code',
    marker: 'This is the git status at the start of the conversation',
    block:
      /(?:# gitStatus\n|gitStatus: )This is the git status at the start.{0,400}\n{1,4}Current branch: [\s\S]{0,20000}?\nRecent commits:\n?(?:\n?[0-9a-f]{7,40} .*)*/g,
    ignore: /\n(Current branch: [\s\S]*)/dg,
  },
  {
    client: 'claude-code',
    marker: 'You have been invoked in the following environment',
    block: /You have been invoked in the following environment: *(?:\n {1,3}- .*)+/g,
    ignore: /^ - (?:Platform|Shell|OS Version): (.*)/dgm,
    cwd: /^ - Primary working directory: (.*)/m,
  },
  {
    client: 'claude-code',
    marker: 'You have been invoked in the following environment',
    block: /^Today's date is \d{4}-\d\d-\d\d\.$/gm,
    ignore: /([\d-]{10})/dg,
  },
  {
    client: 'claude-code',
    marker: 'CWD: ',
    block: /^CWD: .*\nDate: [\d-]{10}$/g,
    ignore: /Date: (.*)$/dg,
    cwd: /CWD: (.*)/,
  },
  {
    client: 'claude-code',
    marker: 'x-anthropic-billing-header',
    block: /^x-anthropic-billing-header: .*/g,
    ignore: /: (.*)/dg,
  },
  {
    client: 'claude-code',
    marker: '-based memory',
    block: /You have a persistent,? file-based memory.{0,20} at `.{0,1024}?`/g,
    home: /`(.*)[\\/]\.claude[\\/]/,
  },
  {
    client: 'claude-code',
    marker: "SendMessage with to: '",
    block: /^agentId: a[0-9a-f]{16} \(.{0,80}SendMessage with to: '/gm,
    bind: /agentId: (\w+)/dg,
  },
  {
    client: 'claude-code',
    marker: '"resumedAgentId":"',
    block: /^\{"success":true,"message":"Resuming agent .{1,80}","resumedAgentId":"\w+","pin":\{[^}]*\}/g,
    bind: /Resuming agent (a[0-9a-f]{6})"|"resumedAgentId":"(\w+)|"ref":"(\w+)/dg,
  },
  {
    client: 'claude-code',
    marker: '<usage>',
    block: /<usage><?subagent_tokens[\s\S]{1,100}?duration_ms(?:: |>)\d+/g,
    ignore: /(\d+)$/dg,
  },
  {
    client: 'claude-code',
    marker: 'Output is being written to: ',
    block: /^Command .{0,120}?\bID: b[0-9a-z]{8}\b.{0,200}?Output is being written to: /gm,
    bind: /ID: (b\w{8})/dg,
  },
  {
    client: 'codex',
    marker: '<environment_context>',
    block: /^<environment_context>\n[\s\S]*<\/environment_context>/g,
    ignore: /<(?:shell|timezone|current_date)>([^<]*)</dg,
    cwd: /<cwd>([^<]*)</,
  },
  {
    client: 'codex',
    marker: '### Skill roots',
    block: /### Skill roots(?:\n- .*)+/g,
    home: /`([^`]*)[\\/]\.codex[\\/]/,
  },
  {
    client: 'codex',
    marker: 'Wall time',
    block:
      /^(?:Script \w+.*|Chunk ID: \w+|Exit code: -?\d+)\nWall time:? [\d.]+ seconds\n(?:(?:Process|Original token count:|Total output lines:) .*\n)*Output:(?:\nWarning: truncated output .*)?/g,
    ignore: /(?:Chunk ID:|Wall time:?|riginal token count:) ([\w.]+)/dg,
    bind: /Process running with session ID (\d+)/dg,
  },
  {
    client: 'codex',
    marker: ' seconds\nSleep ',
    block: /^Wall time: [\d.]+ seconds\nSleep (?:completed|interrupted by new input)\.$/g,
    ignore: /: ([\d.]+)/dg,
  },
  {
    client: 'codex',
    marker: '"chunk_id":"',
    block:
      /\{"chunk_id":"\w+","wall_time_seconds":[\d.e-]+(?:,"(?:exit_code|session_id|original_token_count)":-?\d+)*/g,
    ignore: /"(?:chunk_id|wall_time_seconds|original_token_count)":([^,]+)/dg,
    bind: /"session_id":(\d+)/dg,
  },
  {
    client: 'gemini-cli',
    marker: 'This is the Gemini CLI. We are setting up the context',
    block:
      /^(?:<session_context>\n)?This is the Gemini CLI\. We are setting up[\s\S]*?Showing up to \d+ items.*\n\n.*(?:\n[│├└ ].*)*/g,
    ignore: /^Today's date is (.*)|^My operating system is: (.*)|^(Showing up to \d+ items[\s\S]*)/dgm,
    cwd: /\*\*Workspace Directories:\*\*\n +- (.*)/,
    home: /temporary directory is: (.*)[\\/]\.gemini[\\/]/,
  },
  {
    client: 'gemini-cli',
    marker: '# Environment Context\n- **Workspace',
    block:
      /# Environment Context\n- \*\*Workspace Directories:\*\*(?:\n {2}- .*)+\n- \*\*Directory Structure:\*\*\n\nShowing up to \d+ items.*\n\n.*(?:\n[│├└ ].*)*/g,
    ignore: /^(Showing up to \d+ items[\s\S]*)/dgm,
    cwd: /\*\*Workspace Directories:\*\*\n +- (.*)/,
  },
  {
    client: 'gemini-cli',
    marker: 'Process Group PGID: ',
    block: /(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+(?:\n<\/untrusted_context>)?$/g,
    ignore: /\nBackground PIDs: (.*)|(\nProcess Group PGID: \d+)/dg,
  },
  {
    client: 'gemini-cli',
    marker: 'PID: ',
    block:
      /^(?:<untrusted_context>\n)?Command (?:moved to background \(PID: \d+\)\. Output hidden|is running in background\. PID: \d+\. Initial output)/g,
    bind: /PID: (\d+)/dg,
  },
  {
    client: 'opencode',
    marker: '<task id="ses_',
    block: /^<task id="ses_\w{26}" state="/g,
    bind: /"(ses_\w+)/dg,
  },
  {
    client: 'opencode',
    marker: '<env>\n',
    block: /information about the environment you are running in:\n<env>\n[^<]*<\/env>/g,
    ignore: /^ *(?:Platform|OS Version|Shell|Today's date): (.*)/dgm,
    cwd: /Working directory: (.*)/,
    root: /Workspace root folder: (.*)/,
  },
  {
    client: 'opencode',
    marker: 'Be aware: OS: ',
    block: /^Executes a given .*\n\nBe aware: OS: .*(?:[\s\S]{0,1000}?\nUse `.*?` for temporary work)?/g,
    ignore: /Be aware: (OS: .*)/dg,
    temp: /Use `(.*)[\\/]opencode`/,
  },
];

/** Names inside a path that a tool derives from the machine or makes up. The path has forward slashes here. */
export const MADE_UP_NAMES = [
  /\/\.claude\/projects\/([^/]+)/dg,
  /\/\.claude\/projects\/.*\/tool-results\/([\w-]+)/dg,
  /\/(claude(?:-\d+)?\/[\w-]+)\/[0-9a-f-]{36}\/tasks\//dg,
  /\/\.gemini\/tmp\/([^/]+)/dg,
  /\/\.gemini\/tmp\/.*\/tool-outputs\/[^/]+\/\w+?_(\d{13}_\w+)/dg,
  /\/opencode\/tool-output\/tool_(\w+)/dg,
  /\/pytest-of-([^/]+\/pytest-\d+(?:\/popen-gw\d+)?)/dg,
];

/** A client describes its machine in the system prompt, or in one of its first messages. */
const OPENING_MESSAGES = 4;

/** Whether a request is a client's own, as the block shows in which that client names its working folder. */
export function isFrom(client: Client, body: Json, { fields }: Dialect): boolean {
  const own = PROFILES.filter((profile) => profile.client === client && profile.cwd);
  const parts = (names: string[]): Json[] => names.flatMap((field) => at(body, field) ?? []);
  let isFound = false;
  mapStrings([...parts(fields.system), ...parts(fields.messages).slice(0, OPENING_MESSAGES)], (text) => {
    isFound ||= own.some(({ marker, block }) => text.includes(marker) && text.search(block) >= 0);
    return text;
  });
  return isFound;
}
