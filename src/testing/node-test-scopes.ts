import { AsyncResource, createHook } from 'node:async_hooks';

type RunInScope = AsyncResource['runInAsyncScope'];

/**
 * node:test has no way to wrap a test. But each test and hook is an `AsyncResource` of the type `Test`, which calls its
 * function with the test's context. This passes each such call through `wrap`.
 */
export function wrapTests(wrap: (context: object, body: () => unknown, isHook: boolean) => unknown): void {
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== 'Test') return;
      hook.disable();
      let testPrototype = resource;
      while (Object.getPrototypeOf(testPrototype) !== AsyncResource.prototype)
        testPrototype = Object.getPrototypeOf(testPrototype);
      const { runInAsyncScope } = testPrototype as AsyncResource;
      (testPrototype as AsyncResource).runInAsyncScope = function (this: AsyncResource, body, self, ...args) {
        const isHook = this.constructor.name === 'TestHook';
        const call = () => Reflect.apply(body, self, args);
        return runInAsyncScope.call(
          this,
          args[0] instanceof Object ? () => wrap(args[0] as object, call, isHook) : call,
        );
      } as RunInScope;
    },
  }).enable();
}
