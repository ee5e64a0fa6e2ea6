import { patternSpans } from '../core/edit.js';
import { findPlaceholders } from '../core/placeholder.js';
import { isEncoded } from '../core/text.js';
import { claimClientBlocks } from './client-blocks.js';
import { findTimes } from './clock.js';
import type { Pairing } from './pairing.js';
import { comparePaths } from './path-comparison.js';
import { replacePaths } from './path-replacer.js';
import { findPaths } from './paths.js';
import {
  type Replacer,
  type ReplyContext,
  replaceIds,
  replacePorts,
  replaceSecrets,
  replaceWords,
} from './replacers.js';
import type { Rules } from './rules.js';
import { areSameMoment } from './scoped/present-time.js';
import {
  blanked,
  Claims,
  findKnownPorts,
  findPorts,
  findUuids,
  type Scope,
  SHORTEST_QUOTED,
  type Slot,
  type SlotKind,
  type TextRole,
} from './slots.js';

interface SlotHandler {
  /** The texts in which `find` looks. */
  roles: TextRole[];
  /** Claims the slots of this kind. */
  find?(claims: Claims, scope: Scope, rules: Rules, role: TextRole): void;
  /** Whether the present value may stand for the recorded one. What follows from that is noted in `pairing`. */
  compare(recorded: Slot, present: Slot, pairing: Pairing): boolean;
  /** Whether a text may hold a slot whose pair holds for later requests, and so counts even where it is equal. */
  bindsIn?(text: string, rules: Rules): boolean;
  /** How to put present values of this kind into a recorded reply. */
  writeBack?(context: ReplyContext): Replacer;
}

const READABLE: TextRole[] = ['said', 'data', 'url'];

const wholeText = (kind: SlotKind) => (claims: Claims) => claims.claim(kind, [{ start: 0, end: claims.text.length }]);

/** Every kind of slot, in the order in which they are looked for. */
export const SLOT_KINDS: Record<SlotKind, SlotHandler> = {
  /** What an `ignore` rule or a client's profile leaves out. */
  ignored: {
    roles: [...READABLE, 'bytes'],
    find(claims, _, rules) {
      for (const pattern of rules.ignore) claims.claim('ignored', patternSpans(pattern, claims.text));
    },
    compare: () => true,
  },
  /** What a `bind` rule or a client's profile calls an id. */
  bound: {
    roles: [...READABLE, 'bytes'],
    find(claims, { bound }, rules) {
      for (const pattern of rules.bind) claims.claim('bound', patternSpans(pattern, claims.text));
      for (const { kind, value } of claims.slots)
        if (kind === 'bound' && value.length >= SHORTEST_QUOTED) bound.add(value);
      if (bound.size) claims.claim('bound', bound.find(blanked(claims.rest, findPlaceholders(claims.rest))));
    },
    compare(recorded, present, pairing) {
      pairing.ruleBound.add(recorded.value);
      return pairing.bind(recorded.value, present.value, 'take');
    },
    bindsIn: (text, rules) => rules.bind.some((pattern) => text.search(pattern) >= 0),
    writeBack: replaceWords,
  },
  /** A secret's placeholder. */
  secret: {
    roles: [...READABLE, 'bytes', 'literal'],
    find: (claims) => claims.claim('secret', findPlaceholders(claims.rest)),
    compare: (recorded, present, pairing) => pairing.bindSecret(recorded.value, present.value),
    bindsIn: (text) => text.includes('REDACTED__'),
    writeBack: replaceSecrets,
  },
  /** An absolute path. */
  path: {
    roles: ['said', 'data'],
    find(claims, { unusual }, _, role) {
      for (const slot of claims.claim('path', findPaths(claims.rest, unusual)))
        if (role === 'data') slot.isNamed = true;
    },
    compare: comparePaths,
    writeBack: replacePaths,
  },
  /** A UUID that the model only reads, unless one of the provider's own tools could look it up. */
  id: {
    roles: ['said'],
    find: (claims) => claims.claim('id', findUuids(claims.rest)),
    compare: ({ value: recorded }, { value: present }, pairing) =>
      (pairing.isKnown(recorded, present) || !pairing.hasLookupTool) && pairing.bind(recorded, present, 'take'),
    bindsIn: (text) => findUuids(text).length > 0,
    writeBack: replaceIds,
  },
  /** A UUID that the provider looks up. It may differ only as it has been bound elsewhere. */
  named: {
    roles: ['data', 'url'],
    find: (claims) => claims.claim('named', findUuids(claims.rest)),
    compare: (recorded, present, pairing) => pairing.follow(recorded.value, present.value),
  },
  /** The ephemeral port of a loopback address. A later request may have the same one for another server. */
  port: {
    roles: READABLE,
    find(claims, { ports }) {
      for (const { start, end } of findPorts(claims.rest)) ports.add(claims.text.slice(start, end));
      if (ports.size) claims.claim('port', findKnownPorts(claims.rest, ports));
    },
    compare(recorded, present, pairing) {
      pairing.ports.add(recorded.value);
      return pairing.bind(recorded.value, present.value, 'request');
    },
    bindsIn: (text) => findPorts(text).length > 0,
    writeBack: replacePorts,
  },
  /** A date or a timestamp. A reply keeps the recorded one. */
  time: {
    roles: READABLE,
    find(claims) {
      let isFirst = true;
      for (const slot of claims.claim('time', findTimes(claims.rest))) {
        if (!isFirst) slot.followsTime = true;
        isFirst = false;
      }
    },
    compare: (recorded, present, pairing) => pairing.compareTimes(recorded.value, present.value),
  },
  /** The present time in a spelling that `reprise learn` has seen, or one counted from it. Only templates find these. */
  'learnt-time': {
    roles: [],
    compare: ({ value: recorded }, { value: present }, pairing) =>
      recorded === present || areSameMoment(recorded, pairing.recorded.world, present, pairing.present.world),
  },
  /** The id of a tool call. Some clients number them, so a later request may have the same one for another call. */
  call: {
    roles: ['call'],
    find: wholeText('call'),
    compare: (recorded, present, pairing) => pairing.bind(recorded.value, present.value, 'request'),
  },
  /** The id of the call that a result answers. */
  result: {
    roles: ['result'],
    find: wholeText('result'),
    compare: (recorded, present, pairing) => pairing.follow(recorded.value, present.value),
  },
  /** A name that a tool has generated inside a path, such as `pytest-12`. Only `findSlotsInPath` finds these. */
  'made-up': {
    roles: [],
    compare: (recorded, present, pairing) => pairing.bind(recorded.value, present.value, 'request'),
  },
};

const HANDLERS = Object.values(SLOT_KINDS);
const FINDERS = Object.fromEntries(
  HANDLERS.flatMap(({ roles }) => roles).map((role) => [role, HANDLERS.filter(({ roles }) => roles.includes(role))]),
) as Record<TextRole, SlotHandler[]>;

/** No client's block is this short, and a shorter slot of any built-in kind has one of these in it. */
const SHORT_TEXT = 20;
const SIGN_OF_SLOT = /[\d/:]|REDACTED__/;

const mayHaveSlots = (text: string, rules: Rules): boolean =>
  text.length > SHORT_TEXT || rules.hasPatterns || SIGN_OF_SLOT.test(text);

/** Whether a text has to be scanned although it equals the recording's. */
export const bindsWhenEqual = (text: string, rules: Rules): boolean =>
  mayHaveSlots(text, rules) && HANDLERS.some(({ bindsIn }) => bindsIn?.(text, rules));

/** The slots of a text, in order. They do not depend on the machine or the day, so equal texts give equal slots. */
export function findSlots(text: string, role: TextRole, rules: Rules, scope: Scope): Slot[] {
  const isCallId = role === 'call' || role === 'result';
  const marks = scope.marks?.find((each) => each.has(text))?.get(text);
  if (!isCallId && !marks && !scope.bound.size && !mayHaveSlots(text, rules)) return [];
  const readAs = !isCallId && isEncoded(text) ? 'literal' : role;
  const claims = new Claims(text);
  if (readAs === 'said' && text.length > SHORT_TEXT) claimClientBlocks(claims, scope.learned);
  if (marks) claims.claimMarks(marks);
  for (const handler of FINDERS[readAs]) handler.find?.(claims, scope, rules, readAs);
  return claims.inOrder();
}
