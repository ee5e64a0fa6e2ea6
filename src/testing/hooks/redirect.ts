/** Where a request is going. */
export interface RequestTarget {
  /** As in `https://api.openai.com`. */
  origin: string;
  /** With the query, and spelt as the client spelt it. */
  path: string;
}

/** Gives the place on the proxy to which a request must go, or undefined to leave it alone. */
export type Redirect = (target: RequestTarget) => RequestTarget | undefined;

/** A forward proxy is sent the whole URL as the path. */
export function targetOf(origin: string, path: string): RequestTarget {
  const [, named, rest] = /^(https?:\/\/[^/?]+)\/?(.*)$/is.exec(path) ?? [];
  return named ? { origin: named, path: `/${rest}` } : { origin, path };
}
