import type { Step } from '../../../../core/step.js';
import type { Choice, Source } from '../../../../dialects/transcript.js';
import type { Image, Tool, ViewTurn } from '../../api.js';
import { parametersText, toolText } from '../../searched-text.js';
import { count, duration, plural } from '../format.js';
import { labelOf, type Pairs, targetOf } from '../pairing.js';
import { Badge } from './page.js';
import { Data, isBody, Said, Steps } from './steps.js';
import { Fold, Marked, Sought, Text } from './text.js';

function Images({ images }: { images?: Image[] }) {
  if (!images?.length) return null;
  return (
    <div class="images">
      {images.map(({ url, type, link }, at) =>
        url ? (
          <img key={url} src={url} alt={`Attachment ${at + 1}, ${type ?? 'of unknown type'}`} loading="lazy" />
        ) : (
          <p key={link} class="muted">
            Image not shown: {link ?? type}
          </p>
        ),
      )}
    </div>
  );
}

const Tools = ({ tools }: { tools: Tool[] }) => (
  <Fold
    label={plural(tools.length, 'tool')}
    hint={tools.map(({ name }) => name).join(', ')}
    holds={() => tools.map(toolText).join()}
  >
    {() =>
      tools.map((tool) => (
        <Fold key={tool.name} label={tool.name} hint={tool.description} holds={() => toolText(tool)}>
          {() => <Text isCode lines={40} text={toolText(tool)} />}
        </Fold>
      ))
    }
  </Fold>
);

function Parameters({ turn }: { turn: ViewTurn }) {
  const text = parametersText(turn);
  if (!text) return null;
  const hint = Object.entries(turn.parameters ?? {}).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return (
    <Fold label="Parameters" hint={hint.join(', ') || turn.target} holds={() => text}>
      {() => <Text isCode lines={40} text={text} />}
    </Fold>
  );
}

const sourceText = ({ title, url, quote }: Source): string => [title, url, quote].filter(Boolean).join('\n');

const Sources = ({ sources }: { sources: Source[] }) => (
  <Fold
    label={plural(sources.length, 'source')}
    hint={sources.map(({ title, url, quote }) => title ?? url ?? quote).join(', ')}
    holds={() => sources.map(sourceText).join('\n')}
  >
    {() => sources.map((source, at) => <Text key={at} lines={4} text={sourceText(source)} />)}
  </Fold>
);

const ChoiceView = ({ answer, ending, pairs }: Choice & { pairs: Pairs }) => (
  <>
    <Steps steps={answer} pairs={pairs} />
    {ending && (
      <Said who="ending">
        <Text text={ending} />
      </Said>
    )}
  </>
);

function ReplyView({ turn, pairs }: { turn: ViewTurn; pairs: Pairs }) {
  const { ending, error, alternatives = [], sources } = turn;
  const body = turn.answer.find(isBody);
  // An error's message stands for its body, and a request that Reprise refused has none.
  const answer = turn.answer.filter((step) => !pairs.paired.has(step) && (step !== body || (body.text && !error)));
  return (
    <>
      {alternatives.length > 0 && <b class="choice">Choice 1</b>}
      <ChoiceView {...{ answer, ending, pairs }} />
      {alternatives.map((choice, at) => [
        <b key={at} class="choice">
          Choice {at + 2}
        </b>,
        <ChoiceView key={`${at} steps`} {...choice} pairs={pairs} />,
      ])}
      {error && (
        <Said who="error">
          <Text text={error} />
        </Said>
      )}
      {error && body && (
        <Fold label="Whole reply" holds={() => body.text}>
          {() => <Data text={body.text} lines={40} />}
        </Fold>
      )}
      <Images images={turn.images?.answer} />
      {sources && <Sources sources={sources} />}
    </>
  );
}

/** A turn's place in its list, from 1, with links to it, to its frames and to the command that forks there. */
interface Place {
  number: number;
  link: string;
  raw?: string;
  fork?: string;
  isChosen?: boolean;
  /** What the search that led to it looked for. */
  sought?: RegExp;
  note?: string;
}

function Header({ turn, place }: { turn: ViewTurn; place?: Place }) {
  const { kind, model, tokens, isRecordedTool } = turn;
  return (
    <header>
      {kind === 'mcp' && <Badge kind="mcp">{isRecordedTool ? 'recorded tool' : 'MCP'}</Badge>}
      <b>
        <Marked text={kind === 'model' || isRecordedTool ? labelOf(turn) : targetOf(turn)} />
      </b>
      {kind !== 'model' && model && (
        <Badge kind="plain">
          <Marked text={model} />
        </Badge>
      )}
      {kind === 'count' && <Badge kind="plain">token count</Badge>}
      {turn.status >= 400 && <Badge kind="failed">{turn.status}</Badge>}
      {turn.acceptedAt && <Badge kind="recorded">accepted</Badge>}
      {turn.imported && <Badge kind="plain">from {turn.imported.format}</Badge>}
      {turn.forkOf && <Badge kind="faked">forked here</Badge>}
      {place?.note && <Badge kind="plain">{place.note}</Badge>}
      <span class="facts">
        {tokens && (
          <span>
            {count(tokens.input)} in, {count(tokens.output)} out
          </span>
        )}
        <span title={`First token after ${duration(turn.firstTokenMs)}`}>{duration(turn.ms)}</span>
        {place?.fork && <a href={place.fork}>Fork</a>}
        {place?.raw && (
          <a href={place.raw} data-raw>
            Raw
          </a>
        )}
      </span>
    </header>
  );
}

interface TurnProps {
  turn: ViewTurn;
  toolSets: Tool[][];
  pairs: Pairs;
  place?: Place;
}

export function Turn({ turn, toolSets, pairs, place }: TurnProps) {
  const { kind, sent, images } = turn;
  const tools = turn.tools === undefined ? [] : (toolSets[turn.tools] ?? []);
  // A search may have found this turn by a result, which otherwise stands only with its call in the turn before.
  const isWithCall = (result: Step): boolean =>
    place?.sought ? sent.some((call) => pairs.resultOf.get(call) === result) : pairs.paired.has(result);
  return (
    <article class={`turn ${kind}`} data-item tabIndex={-1} aria-current={place?.isChosen || undefined}>
      {place && (
        <a class="ordinal" href={place.link} title="Link to this turn">
          {place.number}
        </a>
      )}
      <Sought.Provider value={place?.sought} key={place?.sought?.source}>
        <div class="card">
          <Header turn={turn} place={place} />
          <Steps steps={sent.filter((step) => step.kind === 'system')} pairs={pairs} />
          {tools.length > 0 && <Tools tools={tools} />}
          <Parameters turn={turn} />
          <Steps steps={sent.filter((step) => step.kind !== 'system' && !isWithCall(step))} pairs={pairs} />
          <Images images={images?.sent} />
          <ReplyView turn={turn} pairs={pairs} />
        </div>
      </Sought.Provider>
    </article>
  );
}
