import type { Outcome, Reply } from '../../core/exchange.js';
import { at, isObject, type Json, type JsonObject, listAt, textAt } from '../../core/json.js';
import { isStateless, methodOf, pathOf, RPC_ERRORS, subjectOf } from '../../dialects/mcp.js';
import { isWhole, type McpFault, type ToolResult, wireResult } from '../../script/mcp-server.js';
import { type ClientMessage, type Outlet, rpcError, rpcResult } from '../../transports/mcp/client-message.js';
import type { ConnectionScript, ScriptedContext } from '../../transports/mcp/scripting.js';
import { stringifyExactly, tryParseExactly } from '../../wire/json-number.js';
import { ScriptedLink } from './scripted-link.js';
import type { ServerProgress } from './server-progress.js';

const resultLine = ({ id, message }: ClientMessage, result: ToolResult): string =>
  rpcResult(id as string, { ...wireResult(result), ...(isStateless(message) && { resultType: 'complete' }) });

/** What each fault sends in place of the response. */
const FAULT_LINES: Record<McpFault['fault'], (call: ClientMessage, fault: McpFault) => string | undefined> = {
  malformed: ({ id }) => `{"jsonrpc":"2.0","id":${id},"result":{"content":[{"type":"te`,
  'tool-error': (call, { message = 'The tool failed.' }) => resultLine(call, { text: message, isError: true }),
  'rpc-error': ({ id }, { code = RPC_ERRORS.internal, message = 'Internal error' }) =>
    rpcError(id as string, code, message),
  timeout: () => undefined,
  disconnect: () => undefined,
};

/** The side of a connection that answers from a script. Nothing that it takes reaches a cassette or a server. */
export class ScriptedSide implements ConnectionScript {
  /** Absent if the script lies on top of a recorded or live server. */
  readonly #link?: ScriptedLink;
  /** The overlay's tools that the server has listed itself. The others join its last page. */
  readonly #listed = new Set<string>();

  constructor(
    private readonly progress: ServerProgress,
    private readonly context: ScriptedContext,
  ) {
    if (isWhole(progress.data)) this.#link = new ScriptedLink(progress, context);
  }

  answerTo(call: ClientMessage): (() => void) | undefined {
    const link = this.#link;
    const fault = call.isOpen ? this.progress.faultFor(call.message) : undefined;
    if (fault) return () => this.#fault(call, fault);
    if (link) return () => this.#serve(call, link);
    const tool = call.isOpen && call.method === 'tools/call' ? subjectOf(call.message) : undefined;
    const result = tool && this.progress.resultFor(tool, at(call.message, 'params', 'arguments'));
    if (!result) return undefined;
    return () => {
      const line = resultLine(call, result);
      this.#begin(call, 'faked')(line);
      call.close(line);
    };
  }

  /** Adds an overlay's tools to the list on its way to the client, so that the recording stays the server's own. */
  outletFor(message: Json, outlet: Outlet): Outlet {
    if (this.#link || !this.progress.data.tools || methodOf(message) !== 'tools/list') return outlet;
    if (at(message, 'params', 'cursor') === undefined) this.#listed.clear();
    return {
      begin: (...given) => outlet.begin(...given),
      send: (line) => outlet.send(line),
      end: (line) => outlet.end(line && this.#withTools(line)),
      refuse: outlet.refuse?.bind(outlet),
      drop: outlet.drop?.bind(outlet),
    };
  }

  async idle(): Promise<void> {
    await this.#link?.idle();
  }

  close(): void {
    this.#link?.close();
  }

  #serve(call: ClientMessage, link: ScriptedLink): void {
    if (call.isOpen) link.send(call, this.#begin(call, 'faked'));
    else call.acknowledge('faked');
  }

  #fault(call: ClientMessage, fault: McpFault): void {
    const line = FAULT_LINES[fault.fault](call, fault);
    this.#begin(call, 'faulted', fault.fault)(line);
    if (line) call.close(line);
    if (fault.fault !== 'disconnect') return;
    call.outlet.drop?.();
    call.close();
    if (!call.outlet.drop) this.context.abort();
  }

  /** Gives the function that counts the exchange. */
  #begin(call: ClientMessage, outcome: Outcome, note?: string): (line?: string) => void {
    const { take, outcomes, ask } = this.context;
    const asked = ask(call, pathOf(call.message));
    call.outlet.begin(outcome, 200);
    return (line) => {
      const frames = line ? [`${line}\n`] : [];
      const reply: Reply = { status: 200, headers: {}, framing: 'lines', frames, times: frames.map(() => 0) };
      // Pings come by the clock, and are not counted in replay either.
      if (outcome === 'faulted' || call.method !== 'ping') outcomes.finish(take, asked, outcome, reply, note);
    };
  }

  #withTools(line: string): string {
    const response = tryParseExactly(line);
    const result = at(response, 'result');
    if (!isObject(response) || !isObject(result)) return line;
    const listed = new Map(listAt(result, 'tools').map((tool) => [textAt(tool, 'name'), tool as JsonObject]));
    for (const [name, tool] of Object.entries(this.progress.data.tools ?? {})) {
      const { title, description, inputSchema, outputSchema, annotations } = tool;
      const given = Object.entries({ title, description, inputSchema, outputSchema, annotations });
      const own = Object.fromEntries(given.filter(([, value]) => value !== undefined)) as JsonObject;
      const isNew = result.nextCursor === undefined && !this.#listed.has(name);
      if (listed.has(name)) this.#listed.add(name);
      if (listed.has(name) || isNew)
        listed.set(name, { name, inputSchema: { type: 'object' }, ...listed.get(name), ...own });
    }
    return stringifyExactly({ ...response, result: { ...result, tools: [...listed.values()] } });
  }
}
