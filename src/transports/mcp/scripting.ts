// The hook at which scripted MCP servers attach.
import type { IncomingMessage } from 'node:http';
import type { Json } from '../../core/json.js';
import type { Side } from '../../match/comparison.js';
import type { Take } from '../../take/take.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import type { Address } from '../address.js';
import type { Outcomes } from '../outcomes.js';
import type { ClientMessage, Outlet } from './client-message.js';
import type { McpServer } from './order/mcp-server.js';

/** What a connection gives its script. */
export interface ScriptedContext {
  take: Take;
  outcomes: Outcomes;
  ask(call: ClientMessage, path: string): Side;
  sendApart(line: string): void;
  fail(call: ClientMessage, error: unknown): void;
  abort(): void;
}

/** A script's part in one connection. */
export interface ConnectionScript {
  /** What sends the script's answer. Undefined if it has nothing to say to this message. */
  answerTo(call: ClientMessage): (() => void) | undefined;
  /** Where the answer to a message goes, so that a script can add to a recorded or live one. */
  outletFor(message: Json, outlet: Outlet): Outlet;
  /** Settles once the script has answered all that it is going to. */
  idle(): Promise<void>;
  close(): void;
}

/** Lets a request's messages pass, or answers it with a challenge and returns false. */
export type Pass = (message: Json | undefined) => boolean;

/** A sign-in in front of a server over HTTP. */
export interface SignIn {
  /** Returns false for a request that is not part of the sign-in itself. */
  serves(address: Address, request: IncomingMessage, response: ReplySink): boolean;
  /** Undefined if it has answered with a challenge. */
  admit(address: Address, request: IncomingMessage, response: ReplySink): Pass | undefined;
}

/** Each gives undefined if the server's script has no such part. */
export interface Scripting {
  connect(server: McpServer, context: ScriptedContext): ConnectionScript | undefined;
  signIn(server: McpServer): SignIn | undefined;
}
