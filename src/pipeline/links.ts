import type { IncomingHttpHeaders } from 'node:http';
import type { Reply } from '../core/exchange.js';

/** URLs that a client goes on to fetch. A URL that is an identifier, such as a Gemini file's `uri`, is not among them. */
const LINK_HEADERS = ['location', 'operation-location', 'x-goog-upload-url', 'x-goog-upload-control-url'];
const LINK_FIELD = /("results_url":\s*")([^"]+)/g;

export const hasLinksInBody = (path: string): boolean => /\/messages\/batches(?:\/[^/]+)?(?:\/cancel)?$/.test(path);

/** Leads links to the upstream back through the proxy. */
export class Links {
  isUsed = false;

  /** `upstream` is the route's URL without a trailing slash; `base` is the client's way to that route. */
  constructor(
    readonly upstream: string,
    private readonly base: string,
  ) {}

  headers<T extends IncomingHttpHeaders>(headers: T): T {
    const found = LINK_HEADERS.filter((name) => typeof headers[name] === 'string');
    return { ...headers, ...Object.fromEntries(found.map((name) => [name, this.#url(headers[name] as string)])) };
  }

  body(text: string): string {
    return text.replace(LINK_FIELD, (_, key, url) => key + this.#url(url));
  }

  reply(reply: Reply, path: string): Reply {
    const frames = hasLinksInBody(path) ? reply.frames.map((frame) => this.body(frame)) : reply.frames;
    return { ...reply, headers: this.headers(reply.headers), frames };
  }

  #url(link: string): string {
    const { origin } = new URL(this.upstream);
    const url = /^\/(?!\/)/.test(link) ? origin + link : link;
    const root = this.upstream.replace(/\/v\d\w*$/, '');
    // The proxy reaches only what lies below the route's URL. A relative link to the rest has to name the upstream.
    const led = url.startsWith(`${this.upstream}/`) ? this.base + url.slice(root.length) : url;
    this.isUsed ||= led !== link;
    return led;
  }
}
