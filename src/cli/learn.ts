import { createInterface } from 'node:readline/promises';
import { noiseFileIn, readNoise, writeNoise } from '../app/config/noise-file.js';
import type { Config } from '../app/config/resolve.js';
import { LearnPasses } from '../app/hygiene/learn-passes.js';
import { strictFault } from '../app/hygiene/offline.js';
import { openRun } from '../app/open-run.js';
import { summaryText } from '../app/summary.js';
import { print, printList } from '../app/terminal/output.js';
import { recordCommand } from '../app/terminal/record-command.js';
import { launcherFor, Stopped, untilStopped } from '../app/terminal/repeated-launch.js';
import { shown } from '../core/files.js';
import { plural, printable } from '../core/text.js';
import { analyse } from '../diagnose/learn/analysis.js';
import type { Findings, Lesson } from '../diagnose/learn/lesson.js';
import { lessonLine, refusalLines } from '../diagnose/learn/lesson-text.js';
import type { Report } from '../take/tally.js';

const PASSES = { perRound: 3, mostForChance: 7 };
/** What is learnt in one round may let the agent go further, or call its tools rightly, in the next. */
const MOST_ROUNDS = 3;

/** Without a terminal nobody can be asked, and the answer is no. */
async function isConfirmed(lesson: Lesson): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    const question = `${lessonLine(lesson)}\nIs the recorded answer right whatever this value is? [y/N] `;
    return /^y/i.test(await terminal.question(printable(question)));
  } catch {
    // Ctrl-C or Ctrl-D.
    throw new Stopped(130);
  } finally {
    terminal.close();
  }
}

async function observe(config: Config, passes: LearnPasses): Promise<Findings> {
  const rules = [...config.rules, ...readNoise(config.dir)];
  for (let count = 1; ; count++) {
    await passes.lenient();
    if (!passes.observations.length) return { lessons: [], refusals: [] };
    if (count < PASSES.perRound) continue;
    const findings = analyse(passes.observations, rules);
    if (passes.count >= PASSES.mostForChance || !findings.refusals.some(({ mayBeChance }) => mayBeChance))
      return findings;
  }
}

/** The passes have shown what is noise, so a miss gets the advice for a real change. */
const withoutNoiseAdvice = (report: Report): Report => ({
  ...report,
  causes: report.causes.map((cause) => ({ ...cause, noise: undefined })),
});

async function learnInRounds(config: Config, flags: string[], command: string[], yes: boolean): Promise<number> {
  const passes = new LearnPasses(config, launcherFor('learn', command));
  const { redactor } = openRun(config);
  const learnt: Lesson[] = [];
  const declined = new Map<string, Lesson>();
  for (let round = 1; ; round++) {
    const { lessons, refusals } = await observe(config, passes);
    const fresh: Lesson[] = [];
    for (const lesson of lessons) {
      const key = JSON.stringify(lesson.rule);
      if (!lesson.needsConfirming || yes || (!declined.has(key) && (await isConfirmed(lesson)))) fresh.push(lesson);
      else declined.set(key, lesson);
    }
    if (fresh.length) writeNoise(config.dir, [...readNoise(config.dir), ...fresh.map(({ rule }) => rule)]);
    learnt.push(...fresh);

    const { code, report } = await passes.strict();
    const isSettled =
      declined.size > 0 || (refusals.length > 0 && (!fresh.length || refusals.every(({ why }) => why === 'steady')));
    const hasChanged = report.causes.some(({ reason }) => reason === 'changed');
    if (hasChanged && !isSettled && round < MOST_ROUNDS) continue;

    printList(`Learnt, in ${shown(noiseFileIn(config.dir))}:`, learnt.map(lessonLine));
    printList(
      'Varies, but may mean something. If it does not, confirm it with --yes:',
      [...declined.values()].map(lessonLine),
    );
    printList('Refused:', refusalLines(refusals));
    printList('Blocked, as a tool may reach only loopback here. Record it with reprise.tool:', [...passes.blocked]);
    if (!report.ok)
      print(
        `${summaryText(
          withoutNoiseAdvice(report),
          recordCommand({ env: config.env, flags, command }, (text) => redactor.text(text)),
        )}\n`,
      );
    const fault = strictFault(code, report);
    const entries = plural(learnt.length, 'new entry', 'new entries');
    print(
      `${fault ? '✗' : '✓'} reprise learn: ${entries} from ${plural(passes.count, 'pass', 'passes')}; ${fault ?? 'a strict replay passes'}.`,
    );
    return fault ? 1 : 0;
  }
}

/** `flags` are as the user typed them. */
export function learn(config: Config, flags: string[], command: string[], yes = false): Promise<number> {
  const ofRun = flags.filter((word) => word !== '--yes');
  return untilStopped(learnInRounds(config, ofRun, command, yes));
}
