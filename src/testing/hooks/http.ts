// Clients keep the `request` that they imported, so this hooks the agents to which every request is handed.
import http, { type ClientRequest, type RequestOptions } from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { urlToHttpOptions } from 'node:url';
import { authorityOf } from '../../upstream/endpoint.js';
import { type Redirect, type RequestTarget, targetOf } from './redirect.js';

/** What Node's types leave out. */
interface UnsentRequest extends ClientRequest {
  agent: http.Agent;
  _header: string | null;
  outputData: { data: string }[];
}
interface Pool {
  addRequest(request: UnsentRequest, options: RequestOptions): void;
}

function redirectOf(protocol: string, options: RequestOptions, redirect: Redirect): RequestTarget | undefined {
  if (options.socketPath || options.method === 'CONNECT') return undefined;
  const host = options.hostname ?? options.host ?? 'localhost';
  const port = Number(options.port) || (protocol === 'https:' ? 443 : 80);
  return redirect(targetOf(`${protocol}//${authorityOf({ host, port })}`, options.path ?? '/'));
}

function setPath(request: UnsentRequest, path: string): void {
  // With `Expect`, or with headers that were given as a list, the request line has been written already.
  const replaced = (head: string): string => head.replace(` ${request.path} `, () => ` ${path} `);
  request._header &&= replaced(request._header);
  for (const chunk of request.outputData.slice(0, 1)) chunk.data = replaced(chunk.data);
  request.path = path;
}

function hookAgent(agent: Pool, direct: http.Agent, redirect: Redirect): void {
  const { addRequest } = agent;
  agent.addRequest = (request, options) => {
    const target = redirectOf(request.protocol, { ...options, path: request.path }, redirect);
    if (!target) return addRequest.call(agent, request, options);
    const { hostname: host, port } = urlToHttpOptions(new URL(target.origin));
    setPath(request, target.path);
    request.agent = direct;
    (direct as unknown as Pool).addRequest(request, { host, port });
  };
}

/** A proxy agent need not be an `http.Agent`, so each agent is hooked when a request first names it. */
function hookAgents(redirect: Redirect): void {
  const direct = new http.Agent();
  const hooked = new WeakSet<object>([direct]);
  Object.defineProperty(http.ClientRequest.prototype, 'agent', {
    configurable: true,
    set(this: ClientRequest, agent?: Pool) {
      Object.defineProperty(this, 'agent', { value: agent, writable: true, enumerable: true, configurable: true });
      if (!agent?.addRequest || hooked.has(agent)) return;
      hooked.add(agent);
      hookAgent(agent, direct, redirect);
    },
  });
}

/** `ws` makes its own connection and so has no agent. If its request is for the proxy, it gets one. */
function hookOwnConnections(module: typeof http | typeof https, protocol: string, redirect: Redirect): void {
  const { request } = module;
  module.request = function (this: unknown, ...args: unknown[]) {
    const at = args.findIndex((each) => (each as RequestOptions)?.createConnection && !(each as RequestOptions).agent);
    const options = args[at] as RequestOptions | undefined;
    const fromUrl = at > 0 && urlToHttpOptions(new URL(args[0] as string));
    if (options && redirectOf(protocol, { ...fromUrl, ...options }, redirect))
      args[at] = { ...options, createConnection: undefined, agent: false };
    return Reflect.apply(request, this, args);
  };
}

export function hookHttp(redirect: Redirect): void {
  hookAgents(redirect);
  hookOwnConnections(http, 'http:', redirect);
  hookOwnConnections(https, 'https:', redirect);
  syncBuiltinESMExports();
}
