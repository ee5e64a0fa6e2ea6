/** Bytes as they arrived. They are joined only if need be, as that is most of what a repeated 1 MB request costs. */
export class Chunks {
  #list: Buffer[];
  readonly length: number;

  constructor(list: Buffer[]) {
    this.#list = list;
    this.length = list.reduce((sum, chunk) => sum + chunk.length, 0);
  }

  joined(): Buffer {
    if (this.#list.length !== 1) this.#list = [Buffer.concat(this.#list, this.length)];
    return this.#list[0] as Buffer;
  }

  at(index: number): number | undefined {
    let offset = index;
    for (const chunk of this.#list) {
      if (offset < chunk.length) return chunk[offset];
      offset -= chunk.length;
    }
    return undefined;
  }

  equals(bytes: Buffer): boolean {
    let end = 0;
    const isNext = (chunk: Buffer): boolean => {
      end += chunk.length;
      return !chunk.compare(bytes, end - chunk.length, end);
    };
    return bytes.length === this.length && this.#list.every(isNext);
  }
}
