import { type ComponentChildren, createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { withoutEscapes } from '../../../../core/json-escapes.js';
import type { Step } from '../../../../core/step.js';
import type { NoiseEntry } from '../../api.js';
import { plural, readable } from '../format.js';
import type { Pairs } from '../pairing.js';
import { Badge } from './page.js';
import { Fold, Marked, Sought, Text } from './text.js';

const STEPS_AT_ONCE = 40;

export const Noise = createContext<NoiseEntry[]>([]);

export const Data = ({ text, lines = 8 }: { text: string; lines?: number }) => (
  <Text isCode lines={lines} text={readable(withoutEscapes(text)) || '(empty)'} />
);

export const Said = ({ who, children }: { who: string; children: ComponentChildren }) => (
  <div class={`said ${who}`}>
    <span class="who">{who}</span>
    {children}
  </div>
);

function Result({ name, result: { text, isError, replaces } }: { name?: string; result: Step }) {
  const noise = useContext(Noise).filter(({ tool }) => tool && tool === name);
  return (
    <div class="result">
      <span class="muted" title="Result">
        ↳
      </span>
      {isError && <Badge kind="failed" />}
      <div>
        <Data text={text} />
        {replaces !== undefined && (
          <Fold label="Told in place of" hint={replaces} holds={() => replaces}>
            {() => <Data text={replaces} />}
          </Fold>
        )}
        {noise.length > 0 && <p class="muted">Learnt noise: {noise.map((entry) => entry.text).join(' · ')}</p>}
      </div>
    </div>
  );
}

const ToolUse = ({ name, call, result }: { name?: string; call?: Step; result?: Step }) => (
  <div class="call">
    <div>
      <b class="tool-name">
        <Marked text={name ?? 'Result'} />
      </b>
      {call?.text && <Data text={call.text} />}
    </div>
    {result && <Result name={name} result={result} />}
  </div>
);

/** A step that has a name but is no tool's is a whole body, which no dialect has read. */
export const isBody = ({ kind, name }: Step): boolean => Boolean(name) && kind !== 'call' && kind !== 'result';

function StepView({ step, pairs }: { step: Step; pairs: Pairs }) {
  const { kind, text, name } = step;
  if (kind === 'call') return <ToolUse name={name} call={step} result={pairs.resultOf.get(step)} />;
  if (kind === 'result') return <ToolUse name={name} result={step} />;
  if (kind === 'system') {
    return (
      <Fold label="System prompt" hint={text} holds={() => text}>
        {() => <Text text={text} lines={60} />}
      </Fold>
    );
  }
  if (isBody(step)) {
    return (
      <Said who={kind === 'user' ? 'request' : 'reply'}>
        <Data text={text} lines={20} />
      </Said>
    );
  }
  return (
    <Said who={kind}>
      <Text text={withoutEscapes(text)} lines={kind === 'reasoning' ? 4 : 14} />
    </Said>
  );
}

export function Steps({ steps, pairs }: { steps: Step[]; pairs: Pairs }) {
  const sought = useContext(Sought);
  const [most, setMost] = useState(sought ? steps.length : STEPS_AT_ONCE);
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
