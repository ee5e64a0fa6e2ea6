import { variablesOf } from '../app/config/dotenv.js';
import type { Config } from '../app/config/resolve.js';
import { withStore } from '../app/open-store.js';
import { RepriseError } from '../core/error.js';
import { type Diff, diffThreads } from '../kit/evals/answers/diff.js';
import { OWN_CASSETTE, sidesIn } from '../kit/evals/answers/diff-sources.js';
import { diffMarkdown, diffText } from '../kit/evals/answers/diff-text.js';
import type { Thread } from '../kit/evals/answers/diff-threads.js';
import { meaningComparer } from '../kit/evals/answers/meaning.js';
import { print, printJson, tell } from './output.js';

async function compare(config: Config, sides: [Thread[], Thread[]]): Promise<Diff> {
  if (!config.embeddings) return diffThreads(...sides);
  const [{ startOwnProxy }, { Pace }, { pacedPost }] = await Promise.all([
    import('../app/own-proxy.js'),
    import('../kit/evals/eval/pace.js'),
    import('../kit/evals/eval/paced-post.js'),
  ]);
  const proxy = await startOwnProxy({ ...config, cassette: OWN_CASSETTE });
  try {
    const post = pacedPost(proxy.url, variablesOf(config), new Pace(tell));
    return await diffThreads(...sides, { meaning: meaningComparer(post, config) });
  } catch (error) {
    if (!(error instanceof RepriseError)) throw error;
    const message =
      error.code === 'cassette_miss'
        ? `The embeddings${config.judge ? ' or verdicts' : ''} of these texts are not in the cassette "${OWN_CASSETTE}". Get them with --mode auto.`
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
  { json, markdown, judge }: { json?: boolean; markdown?: boolean; judge?: string },
): Promise<number> {
  if (judge && !config.embeddings)
    throw new RepriseError(
      'bad_usage',
      '--judge settles only what the embeddings doubt. Add --embeddings ROUTE:MODEL.',
    );
  try {
    const sides = await withStore(config, (store) => sidesIn(store, config, before ?? 'HEAD', after));
    const result = await compare(config, sides);
    if (json) printJson(result);
    else print(markdown ? diffMarkdown(result) : diffText(result));
    return result.verdict === 'same' ? 0 : 1;
  } catch (error) {
    if (!(error instanceof RepriseError)) throw error;
    // As with any diff, 1 means only that the sides differ.
    tell(`reprise: ${error.message} [${error.code}]`);
    return 2;
  }
}
