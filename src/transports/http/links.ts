import type { IncomingHttpHeaders } from 'node:http';
import type { Reply } from '../../core/exchange.js';

/** URLs that a client goes on to fetch. A URL that is an identifier, such as a Gemini file's `uri`, is not among them. */
const LINK_HEADERS = ['location', 'operation-location', 'x-goog-upload-url', 'x-goog-upload-control-url'];
const LINK_FIELD = /("results_url":\s*")([^"]+)/g;

/**
 * An upload's URL. A gateway passes it on with the provider's host in it, and serves it too.
 * Left alone, an upload would come back to us without its take, as Google's SDKs put in our host but not our path.
 */
const UPLOAD = /\/upload\/v1\w*\/.*[?&]upload_id=.*/s;

export const hasLinksInBody = (path: string): boolean => /\/messages\/batches(?:\/[^/]+)?(?:\/cancel)?$/.test(path);

/** On an intercepted request, the client's own URL of the route. A client sends its key to no other origin. */
export const BASE_HEADER = 'x-reprise-base';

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
    const led = found.map((name) => [name, this.#url(headers[name] as string)]);
    if (headers.link) led.push(['link', String(headers.link).replace(/(?<=<)[^<>]+(?=>)/g, (url) => this.#url(url))]);
    return { ...headers, ...Object.fromEntries(led) };
  }

  reply(reply: Reply, path: string): Reply {
    const frames = hasLinksInBody(path) ? reply.frames.map((frame) => this.#body(frame)) : reply.frames;
    return { ...reply, headers: this.headers(reply.headers), frames };
  }

  #body(frame: string): string {
    return frame.replace(LINK_FIELD, (whole, key, spelled) => {
      const link = spelled.replaceAll('\\/', '/');
      const led = this.#url(link);
      return led === link ? whole : key + led;
    });
  }

  #url(link: string): string {
    // A link that is relative to the request's own path leads through the proxy as it is.
    if (!/^(?:\/|https?:)/i.test(link) || !URL.canParse(link, this.upstream)) return link;
    const [, host = '', rest = ''] = /^((?:https?:)?\/\/[^/?#]*)?(.*)$/is.exec(link) ?? [];
    const url = new URL(host, this.upstream).origin + rest;
    const root = this.upstream.replace(/\/v\d\w*$/, '');
    // The proxy reaches only what lies below the route's URL. A relative link to the rest has to name the upstream.
    const isBelow = url.startsWith(this.upstream) && /^(?:[/?#]|$)/.test(url.slice(this.upstream.length));
    const path = isBelow ? url.slice(root.length) : UPLOAD.exec(rest)?.[0];
    const absolute = link.startsWith('/') ? url : link;
    const led = path === undefined ? absolute : this.base + path;
    this.isUsed ||= path !== undefined || led !== link;
    return led;
  }
}
