import type { ServerResponse } from 'node:http';

const HELD = ['writeHead', 'flushHeaders', 'write', 'end', 'destroy'] as const;
type Sender = Record<(typeof HELD)[number], (...values: unknown[]) => unknown>;

/**
 * Keeps whatever is written to a response from the client until `saved` settles, so that the client never sees what
 * a crash could undo. If that fails, `refuse` answers in its place; or the connection breaks, if it is too late.
 */
export function holdBack(response: ServerResponse, saved: () => Promise<void>, refuse: (error: unknown) => void): void {
  const sender = response as unknown as Sender;
  const own = Object.fromEntries(HELD.map((name) => [name, sender[name]])) as Sender;
  const socket = response.req.httpVersionMajor === 1 ? response.socket : null;
  const queue: (() => unknown)[] = [];
  const state = {
    hasHead: false,
    hasEnded: false,
    isRefusal: false,
    isStarted: false,
    isPassing: false,
    isLost: false,
  };

  /** Node's own methods call each other, and those calls must not be held. */
  const pass = (send: () => unknown): void => {
    state.isPassing = true;
    try {
      send();
    } catch {
      own.destroy.call(response);
    }
    state.isPassing = false;
  };
  const release = async (): Promise<void> => {
    const count = queue.length;
    try {
      await saved();
    } catch (error) {
      // An error of our own promises nothing, and says more than the next one would.
      state.isLost = !state.isRefusal;
      if (state.isLost) pass(() => (state.isStarted ? own.destroy.call(response) : refuse(error)));
    }
    if (state.isLost) queue.length = 0;
    for (const send of queue.splice(0, count)) pass(send);
    state.isStarted = true;
    if (queue.length) process.nextTick(release);
    else if (socket) Reflect.deleteProperty(socket, 'destroySoon');
  };
  const hold = (send: () => unknown): void => {
    if (state.isLost || queue.push(send) > 1) return;
    // An exchange is counted just after its reply is written.
    process.nextTick(release);
    if (!socket) return;
    const { destroySoon } = Object.getPrototypeOf(socket);
    socket.destroySoon = () => hold(() => destroySoon.call(socket));
  };

  for (const name of HELD) {
    sender[name] = (...values) => {
      if (state.isPassing) return own[name].apply(response, values);
      if (!state.hasEnded) hold(() => own[name].apply(response, values));
      if (name === 'writeHead') state.isRefusal = 'x-reprise-error' in Object(values[1]);
      state.hasHead = true;
      state.hasEnded ||= name === 'end';
      return name === 'write' ? !response.writableNeedDrain : response;
    };
  }
  Object.defineProperty(response, 'headersSent', {
    get: () =>
      state.isPassing ? Reflect.get(Object.getPrototypeOf(response), 'headersSent', response) : state.hasHead,
  });
}
