import { APIS } from './apis.js';
import { generic } from './generic.js';
import { errorEvent } from './openai-responses/sockets.js';
import type { SocketApi } from './socket-api.js';

export type { SocketApi };

const BY_PATH = APIS.flatMap(({ sockets }) => sockets ?? []);
const other: SocketApi = { dialect: generic, errorEvent };

export const socketApiOf = (path: string): SocketApi => BY_PATH.find(([pattern]) => pattern.test(path))?.[1] ?? other;
