/** What a proxied URL says. */
export interface Address {
  cassette?: string;
  take?: string;
  route: string;
  isMcp?: boolean;
  /** The kind of OAuth metadata that is asked for. Its path is at the origin's root, in front of the server's. */
  wellKnown?: string;
  /** The path and query after the route. */
  rest: string;
  /** The path up to `rest`, with the route even if it was inferred. */
  prefix: string;
  /** False if the headers had a say. */
  isFixed: boolean;
}
