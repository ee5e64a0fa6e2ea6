import { diffWordsWithSpace } from 'diff';
import type { ComponentChildren } from 'preact';
import type { MissChange } from '../../api.js';

/** The work grows with the square of the edits, and marks on so many would say nothing. */
const MOST_EDITS = 200;

export function ChangeView({ place, recorded, present }: MissChange) {
  const parts = diffWordsWithSpace(recorded ?? '', present ?? '', { maxEditLength: MOST_EDITS }) ?? [
    { removed: true, added: false, value: recorded },
    { removed: false, added: true, value: present },
  ];
  const absent = <span class="muted">(not there)</span>;
  const before = parts.map(({ added, removed, value }) => !added && (removed ? <del>{value}</del> : value));
  const after = parts.map(({ added, removed, value }) => !removed && (added ? <ins>{value}</ins> : value));
  return (
    <>
      <div class="place code">{place}</div>
      {(recorded ?? present) !== undefined && (
        <>
          <div class="text code before">{recorded === undefined ? absent : before}</div>
          <div class="text code after">{present === undefined ? absent : after}</div>
        </>
      )}
    </>
  );
}

export function SideBySide({ changes, nearest }: { changes: MissChange[]; nearest?: ComponentChildren }) {
  if (!changes.length) return nearest ? <p>Nearest recording: {nearest}</p> : null;
  return (
    <div class="sides">
      <div class="side">Nearest recording {nearest}</div>
      <div class="side">This request</div>
      {changes.map((change) => (
        <ChangeView key={change.place} {...change} />
      ))}
    </div>
  );
}
