import { tryParse } from '../core/json.js';
import { LINE_KIND, type Peer } from '../transports/mcp/stdio/protocol.js';

/** A transport for the clients of both official TypeScript SDKs, with no socket or process behind it. */
export class MemoryTransport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: object) => void;
  #take?: Promise<Peer>;
  #isClosed = false;

  /** @internal */
  constructor(private readonly open: (own: Peer) => Promise<Peer>) {}

  async start(): Promise<void> {
    // A client expects no answer while it is still sending.
    this.#take ??= this.open({ hear: (line) => queueMicrotask(() => this.#hear(line)), close() {} });
    await this.#take;
  }

  async send(message: object): Promise<void> {
    if (!this.#take || this.#isClosed) throw new Error('Not connected');
    (await this.#take).hear(LINE_KIND.client + JSON.stringify(message));
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    (await this.#take)?.close();
    this.onclose?.();
  }

  #hear(line: string): void {
    if (this.#isClosed) return;
    if (line[0] === LINE_KIND.gone) void this.close();
    else if (line[0] === LINE_KIND.server) {
      const why = 'An MCP server cannot go live in memory. Script it, or record it through mcpUrl or reprise mcp.';
      void this.#take?.then((take) => take.hear(LINE_KIND.gone + why));
    } else if (line[0] === LINE_KIND.client) {
      const message = tryParse(line.slice(1));
      if (message === undefined) this.onerror?.(new SyntaxError('The MCP server sent a message that is not JSON.'));
      else this.onmessage?.(message as object);
    }
  }
}
