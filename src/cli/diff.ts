import { type Diff, diffThreads } from '../answers/diff.js';
import { diffMarkdown, diffText } from '../answers/diff-text.js';
import type { Thread } from '../answers/diff-threads.js';
import { meaningComparer } from '../answers/meaning.js';
import { readDotenvs, withDotenvs } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { RepriseError } from '../core/error.js';
import { OWN_CASSETTE, readSides } from './diff-sources.js';
import { print, printJson, tell } from './output.js';

async function compare(config: Config, sides: [Thread[], Thread[]]): Promise<Diff> {
  if (!config.embeddings) return diffThreads(...sides);
  const [{ RepriseProxy }, { Pace }, { pacedPost }] = await Promise.all([
    import('../app/proxy.js'),
    import('../eval/pace.js'),
    import('../eval/paced-post.js'),
  ]);
  const own: Config = { ...config, cassette: OWN_CASSETTE, host: '127.0.0.1', port: 0, intercept: false };
  const proxy = await RepriseProxy.start(own, { isEndless: false, defaultPort: 0, keepsMisses: false });
  try {
    const post = pacedPost(proxy.url, withDotenvs(config.env, readDotenvs(config.cwd)), new Pace(tell));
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
  { json, markdown }: { json?: boolean; markdown?: boolean },
): Promise<number> {
  try {
    const result = await compare(config, await readSides(config, before ?? 'HEAD', after));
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
