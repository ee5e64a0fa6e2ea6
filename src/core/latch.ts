/** Something that happens once, and can be waited for. Node 20 has no `Promise.withResolvers`. */
export class Latch<T = void> {
  open!: (value: T) => void;
  readonly opened = new Promise<T>((resolve) => {
    this.open = resolve;
  });
}
