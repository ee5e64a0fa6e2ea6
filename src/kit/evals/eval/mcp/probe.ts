import { messageOf, RepriseError } from '../../../../core/error.js';
import type { Environment, Headers } from '../../../../core/exchange.js';
import { at, type Json, type JsonObject, labelOf, textAt, tryParse } from '../../../../core/json.js';
import { isRequest, isResponse, isStateless, methodOf, RPC_ERRORS, VERSION_KEY } from '../../../../dialects/mcp.js';
import { type Destination, HttpLink } from '../../../../transports/mcp/http/http-link.js';
import type { Link, LinkEvents } from '../../../../transports/mcp/link.js';
import { ServerProcess } from '../../../../transports/mcp/stdio/server-process.js';
import { parseExactly, stringifyExactly } from '../../../../wire/json-number.js';

const TIMEOUT_MS = 60_000;

export type ProbeTarget = Destination | { command: string[]; env: Environment; maxBodyBytes: number };

function linkTo(target: ProbeTarget, events: LinkEvents): Link {
  if (!('command' in target)) return new HttpLink(target, events);
  const server = new ServerProcess(target.command, target.env, target.maxBodyBytes, events.onMessage, events.onClose);
  return {
    send: ({ line }) => server.write(line),
    end: () => server.end(),
    async close() {
      server.stop();
      await server.done;
    },
  };
}

const headerValue = (text: string): string =>
  /^(?!=\?base64\?)[!-~](?:[ -~]*[!-~])?$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;

/** The arguments that a tool's schema wants repeated in headers. */
function argumentHeaders(schema: Json | undefined, value: Json | undefined): [string, string][] {
  if (value === undefined || value === null) return [];
  const name = textAt(schema, 'x-mcp-header');
  if (name) return [[`mcp-param-${name.toLowerCase()}`, headerValue(String(value))]];
  const properties = Object.entries<Json>(Object(at(schema, 'properties')));
  return properties.flatMap(([key, inner]) => argumentHeaders(inner, at(value, key)));
}

/** Reprise as the client of a live MCP server, one request at a time. It introduces itself as a recorded client did. */
export class McpProbe {
  readonly #link: Link;
  #count = 0;
  #version?: string;
  #meta?: JsonObject;
  #greeting?: Json;
  #gone?: string;
  #waiting?: { id: number; resolve(response: Json): void; reject(why: string): void };

  /** `roots` is what the recorded client said when it was asked for them. */
  constructor(
    target: ProbeTarget,
    private readonly roots?: Json,
  ) {
    this.#link = linkTo(target, {
      onMessage: (line) => this.#hear(line),
      onClose: (why) => {
        this.#gone = why;
        this.#waiting?.reject(why);
      },
    });
  }

  /** `opening` is a recorded `initialize`, or any request of a revision that has no handshake. */
  async open(opening: Json): Promise<void> {
    if (isStateless(opening)) {
      const meta = Object.entries(at(opening, 'params', '_meta') as JsonObject);
      this.#meta = Object.fromEntries(meta.filter(([key]) => key.startsWith('io.modelcontextprotocol/')));
      this.#version = textAt(this.#meta, VERSION_KEY);
      return;
    }
    this.#greeting = await this.result('initialize', Object(at(opening, 'params')));
    this.#version = textAt(this.#greeting, 'protocolVersion');
    this.#send({ method: 'notifications/initialized' });
  }

  /** What the server says about itself: in the handshake, or where there is none, on request. */
  async greeting(): Promise<Json> {
    this.#greeting ??= await this.result('server/discover', {});
    return this.#greeting;
  }

  /** The server's response, which may be an error. `tool` is the definition of the tool that is called. */
  ask(method: string, params: JsonObject, tool?: Json): Promise<Json> {
    const id = ++this.#count;
    const name = textAt(tool, 'name');
    const headers = this.#meta && {
      'mcp-method': method,
      ...(name && { 'mcp-name': headerValue(name) }),
      ...Object.fromEntries(argumentHeaders(at(tool, 'inputSchema'), params.arguments)),
    };
    let timer: NodeJS.Timeout;
    return new Promise<Json>((resolve, fail) => {
      const reject = (why: string): void => fail(new RepriseError('upstream_failed', why));
      if (this.#gone) return reject(this.#gone);
      this.#waiting = { id, resolve, reject };
      timer = setTimeout(reject, TIMEOUT_MS, `The MCP server did not answer ${method} in a minute.`);
      this.#send({ id, method, params: this.#meta ? { ...params, _meta: this.#meta } : params }, headers, reject);
    }).finally(() => {
      clearTimeout(timer);
      this.#waiting = undefined;
    });
  }

  async result(method: string, params: JsonObject): Promise<Json> {
    const response = await this.ask(method, params);
    const result = at(response, 'result');
    if (result) return result;
    throw new RepriseError(
      'upstream_failed',
      `The MCP server refused ${method}: ${labelOf(at(response, 'error', 'message'))}`,
    );
  }

  async close(): Promise<void> {
    await this.#link.close();
  }

  #send(fields: JsonObject, headers?: Headers, reject?: (why: string) => void): void {
    const message = { jsonrpc: '2.0', ...fields };
    const isAnswered = (): boolean => this.#waiting?.id !== fields.id;
    this.#link.send({
      line: stringifyExactly(message),
      method: methodOf(message),
      isRequest: isRequest(message),
      headers: { ...(this.#version && { 'mcp-protocol-version': this.#version }), ...headers },
      signal: () => AbortSignal.timeout(TIMEOUT_MS),
      isAnswered,
      onOpen() {},
      onMessage: (line) => this.#hear(line),
      onRefusal({ status, text }) {
        const advice = status === 401 ? ' Name its token with --mcp-token NAME=VARIABLE.' : '';
        reject?.(`The MCP server answered ${fields.method} with status ${status}.${advice} It said: ${text}`);
      },
      onFailure: (error) => reject?.(messageOf(error)),
    });
  }

  #hear(line: string): void {
    if (tryParse(line) === undefined) return;
    const message = parseExactly(line);
    const id = at(message, 'id') ?? null;
    if (isResponse(message) && id === this.#waiting?.id) {
      this.#waiting.resolve(message);
      this.#waiting = undefined;
    } else if (isRequest(message)) {
      const known: Record<string, Json> = { ping: {}, 'roots/list': this.roots ?? { roots: [] } };
      const result = at(known, methodOf(message) ?? '');
      this.#send(result ? { id, result } : { id, error: { code: RPC_ERRORS.unknownMethod, message: 'Not supported' } });
    }
  }
}
