import { variablesOf } from '../../../app/config/dotenv.js';
import type { Config } from '../../../app/config/resolve.js';
import { withStore } from '../../../app/open-store.js';
import { print, printJson, tell } from '../../../app/terminal/output.js';
import { RepriseError } from '../../../core/error.js';
import { type Diff, diffThreads } from '../answers/diff.js';
import { OWN_CASSETTE, sidesIn } from '../answers/diff-sources.js';
import { diffMarkdown, diffText } from '../answers/diff-text.js';
import type { Thread } from '../answers/diff-threads.js';
import { meaningComparer } from '../answers/meaning.js';

const EXIT_CODES: Record<Diff['verdict'], number> = { same: 0, different: 1, incomplete: 2 };

async function compare(config: Config, sides: [Thread[], Thread[]]): Promise<Diff> {
  if (!config.embeddings && !config.judge) return diffThreads(...sides);
  const [{ startOwnProxy }, { Pace }, { pacedPost }] = await Promise.all([
    import('../../../app/own-proxy.js'),
    import('../eval/pace.js'),
    import('../eval/paced-post.js'),
  ]);
  const proxy = await startOwnProxy({ ...config, cassette: OWN_CASSETTE });
  try {
    const post = pacedPost(proxy.url, variablesOf(config), new Pace(tell));
    return await diffThreads(...sides, { meaning: meaningComparer(post, config) });
  } catch (error) {
    if (!(error instanceof RepriseError)) throw error;
    const message =
      error.code === 'cassette_miss'
        ? `The embeddings or verdicts of these texts are not in the cassette "${OWN_CASSETTE}". Get them with --mode auto.`
        : proxy.redact(error.message);
    throw new RepriseError(error.code, message);
  } finally {
    await proxy.stop();
  }
}

export async function diff(
  config: Config,
  before: string | undefined,
  after: string | undefined,
  { json, markdown }: { json?: boolean; markdown?: boolean },
): Promise<number> {
  try {
    const sides = await withStore(config, (store) => sidesIn(store, config, before ?? 'HEAD', after));
    const result = await compare(config, sides);
    if (json) printJson(result);
    else print(markdown ? diffMarkdown(result) : diffText(result));
    return EXIT_CODES[result.verdict];
  } catch (error) {
    if (!(error instanceof RepriseError)) throw error;
    // As with any diff, 1 means only that the sides differ.
    tell(`reprise: ${error.message} [${error.code}]`);
    return 2;
  }
}
