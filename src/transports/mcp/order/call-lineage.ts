/** Writes that ran strictly one after another. */
interface Chain {
  /** The writes that came before the chain. */
  after: readonly string[];
  length: number;
}

/** Which writes came before a call. Most connections are one chain, and so are not walked write by write. */
export class CallLineage {
  readonly #links = new Map<string, { chain: Chain; place: number }>();

  add(id: string, after: readonly string[]): void {
    const parent = after.length === 1 ? this.#links.get(after[0] as string) : undefined;
    const chain = parent && parent.place === parent.chain.length - 1 ? parent.chain : { after, length: 0 };
    this.#links.set(id, { chain, place: chain.length++ });
  }

  /** Tells whether an id is one of `latest`, or came before one of them. */
  upTo(latest: readonly string[]): (id: string) => boolean {
    const named = new Set(latest);
    const reached = new Map<Chain, number>();
    for (const id of named) {
      const link = this.#links.get(id);
      if (!link) continue;
      const before = reached.get(link.chain);
      reached.set(link.chain, Math.max(before ?? 0, link.place));
      if (before === undefined) for (const earlier of link.chain.after) named.add(earlier);
    }
    return (id) => {
      const link = this.#links.get(id);
      return link ? link.place <= (reached.get(link.chain) ?? -1) : named.has(id);
    };
  }
}
