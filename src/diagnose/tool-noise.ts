const { raw } = String;

/** What well-known tools print anew on each run. Each pattern holds enough of its tool's line to fit nothing else. */
export const TOOL_NOISE: readonly string[] = [
  // A test's line in node:test, Jest and Mocha, where a quick test may have no time at all.
  raw`[✓✔✕✖] [^\n\\]{1,200}( \(\d[\d.]* ?ms\))`,
  // A file's and a test's line in Vitest.
  raw`\(\d+ tests?[\w |]*\) (\d+ms)`,
  raw`[✓×] \S+ > [^\n\\]{1,200} (\d+ms)`,
  // The summaries of pytest, Cargo, Mocha, Jest and Vitest.
  raw`\d (?:passed|failed|skipped|deselected|errors?|warnings?) in (\d[\d.]*s)`,
  raw`target\(s\) in ((?:\d+m )?\d[\d.]*s)`,
  raw`\d passing \((\d+m?s)\)`,
  raw`Time: {8}(\d[\d.]* m?s(?:, estimated \d+ s)?)`,
  raw`Duration +(\d[\d.]*m?s \(transform [\w .,]+\))`,
  // go test
  raw`--- (?:PASS|FAIL|SKIP): \S+ \((\d[\d.]*s)\)`,
  raw`(?:ok {2}|FAIL)(?:\t|\\t)\S+?(?:\t|\\t)(\d[\d.]*s|\(cached\))`,
  // The shell's `time`, and `ls -l`.
  raw`(?:real|user|sys)(?:\t|\\t)(\d+m[\d.,]+s)`,
  raw`[-dl][-rwxsStT]{9}.{1,80}? ([A-Z][a-z]{2} [ \d]\d \d\d:\d\d) `,
  // Node's warnings
  raw`\(node:(\d+)\)`,
  // An object's address in Python, Ruby, Java and Go. It is no id, as a later object may get it too.
  raw` at (0x[0-9a-fA-F]{6,16})[>;]`,
  raw`#<[\w:]+:(0x[0-9a-f]{8,16})`,
  raw`\b[A-Z][\w$]+;?@([0-9a-f]{5,8})(?![\w-]|\.\w)`,
  raw`\b(0xc0[0-9a-f]{8})\b`,
];
