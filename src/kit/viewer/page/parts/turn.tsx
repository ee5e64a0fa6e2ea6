import { useState } from 'preact/hooks';
import type { Step } from '../../../../core/step.js';
import type { Image, Tool, ViewTurn } from '../../api.js';
import { count, duration, plural, readable } from '../format.js';
import { labelOf, type Pairs, targetOf } from '../pairing.js';
import { Badge } from './page.js';
import { Fold, Text } from './text.js';

const STEPS_AT_ONCE = 40;

const Data = ({ text }: { text: string }) => <Text isCode lines={8} text={readable(text) || '(empty)'} />;

function ToolUse({ name, call, result }: { name?: string; call?: Step; result?: Step }) {
  return (
    <div class="call">
      <div>
        <b class="tool-name">{name ?? 'Result'}</b>
        {call?.text && <Data text={call.text} />}
      </div>
      {result && (
        <div class="result">
          <span class="muted" title="Result">
            ↳
          </span>
          <Data text={result.text} />
        </div>
      )}
    </div>
  );
}

function StepView({ step, pairs }: { step: Step; pairs: Pairs }) {
  const { kind, text, name } = step;
  if (kind === 'call') return <ToolUse name={name} call={step} result={pairs.resultOf.get(step)} />;
  if (kind === 'result') return <ToolUse name={name} result={step} />;
  if (kind === 'system') {
    return (
      <Fold label="System prompt" hint={text}>
        {() => <Text text={text} lines={60} />}
      </Fold>
    );
  }
  return (
    <div class={`said ${kind}`}>
      <span class="who">{kind}</span>
      <Text text={text} lines={kind === 'reasoning' ? 4 : 14} />
    </div>
  );
}

function Steps({ steps, pairs }: { steps: Step[]; pairs: Pairs }) {
  const [most, setMost] = useState(STEPS_AT_ONCE);
  const hidden = Math.max(0, steps.length - most);
  return (
    <>
      {hidden > 0 && (
        <button type="button" class="more" onClick={() => setMost(most * 4)}>
          Show more of {plural(hidden, 'earlier message')}
        </button>
      )}
      {steps.slice(hidden).map((step, at) => (
        <StepView key={hidden + at} step={step} pairs={pairs} />
      ))}
    </>
  );
}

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
  <Fold label={plural(tools.length, 'tool')} hint={tools.map(({ name }) => name).join(', ')}>
    {() =>
      tools.map(({ name, description, definition }) => (
        <Fold key={name} label={name} hint={description}>
          {() => <Text isCode lines={40} text={JSON.stringify(definition, null, 2)} />}
        </Fold>
      ))
    }
  </Fold>
);

interface TurnProps {
  turn: ViewTurn;
  toolSets: Tool[][];
  pairs: Pairs;
  /** Its place in the list, from 1, with links to it and to its frames. */
  place?: { number: number; link: string; raw: string; isChosen: boolean; isFound: boolean; note?: string };
}

export function Turn({ turn, toolSets, pairs, place }: TurnProps) {
  const { kind, tokens, sent, answer, images } = turn;
  const tools = turn.tools === undefined ? [] : (toolSets[turn.tools] ?? []);
  const unpaired = (steps: Step[]): Step[] => steps.filter((step) => !pairs.paired.has(step));
  // A search may have found this turn by a result, which otherwise stands only with its call in the turn before.
  const added = place?.isFound && !sent.some((step) => step.kind === 'call') ? sent : unpaired(sent);
  const system = sent.filter((step) => step.kind === 'system');
  return (
    <article class={`turn ${kind}`} data-item tabIndex={-1} aria-current={place?.isChosen || undefined}>
      {place && (
        <a class="ordinal" href={place.link} title="Link to this turn">
          {place.number}
        </a>
      )}
      <div class="card">
        <header>
          {kind === 'mcp' && <Badge kind="mcp">MCP</Badge>}
          <b>{kind === 'model' ? labelOf(turn) : targetOf(turn)}</b>
          {kind === 'count' && <Badge kind="plain">token count</Badge>}
          {turn.status >= 400 && <Badge kind="failed">{turn.status}</Badge>}
          {turn.acceptedAt && <Badge kind="recorded">accepted</Badge>}
          {turn.imported && <Badge kind="plain">from {turn.imported.format}</Badge>}
          {place?.note && <Badge kind="plain">{place.note}</Badge>}
          <span class="facts">
            {tokens && (
              <span>
                {count(tokens.input)} in, {count(tokens.output)} out
              </span>
            )}
            <span title={`First token after ${duration(turn.firstTokenMs)}`}>{duration(turn.ms)}</span>
          </span>
          {place && (
            <a href={place.raw} data-raw>
              Raw
            </a>
          )}
        </header>
        <Steps steps={system} pairs={pairs} />
        {tools.length > 0 && <Tools tools={tools} />}
        <Steps steps={added.filter((step) => step.kind !== 'system')} pairs={pairs} />
        <Images images={images?.sent} />
        <Steps steps={unpaired(answer)} pairs={pairs} />
        <Images images={images?.answer} />
      </div>
    </article>
  );
}
