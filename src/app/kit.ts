import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Environment } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import type { Canary } from '../kit/evals/canary/canary.js';
import type { Shadow } from '../kit/evals/shadow/shadow.js';
import type { GoogleLogin } from '../kit/google/login.js';
import { Counters } from '../kit/telemetry/counters.js';
import { traceSettings } from '../kit/telemetry/trace-settings.js';
import type { Tracing } from '../kit/telemetry/tracing.js';
import type { ViewedProxy, Viewer } from '../kit/viewer/server/viewer.js';
import type { Pipeline } from '../transports/http/pipeline.js';
import { ROUTES } from '../upstream/routes.js';
import type { Signer } from '../upstream/signer.js';
import type { Config } from './config/resolve.js';

/**
 * Attaches the kit to one proxy. Only the counters load at the start; each other part loads when it is first needed.
 */
export class ProxyKit {
  readonly meter: Counters;
  readonly signer: Signer = {
    sign: async (...args) => {
      this.#awsSigner ??= import('../kit/aws/signer.js').then(({ AwsSigner }) => new AwsSigner(this.variables));
      return (await this.#awsSigner).sign(...args);
    },
    googleLogin: async () => {
      this.#googleLogin ??= import('../kit/google/login.js').then(({ GoogleLogin }) => new GoogleLogin(this.variables));
      return (await this.#googleLogin).headers();
    },
  };
  shadow?: Shadow;
  canary?: Canary;
  #awsSigner?: Promise<Pick<Signer, 'sign'>>;
  #googleLogin?: Promise<GoogleLogin>;
  #tracing?: Tracing;
  #viewer?: Promise<Viewer>;

  constructor(
    private readonly config: Config,
    private readonly variables: Environment,
    private readonly proxy: ViewedProxy,
    private readonly log?: Log,
  ) {
    this.meter = new Counters([...ROUTES.keys(), ...Object.keys(config.upstream)]);
  }

  /** Starts what must see the first request. */
  async start(pipeline: Pipeline, triesCandidate: boolean): Promise<void> {
    const { config, log } = this;
    if (config.shadow && triesCandidate) {
      const { Shadow } = await import('../kit/evals/shadow/shadow.js');
      this.shadow = new Shadow(config.shadow, config, pipeline, this.proxy.run, this.variables);
    }
    if (config.canary && triesCandidate) {
      const { Canary } = await import('../kit/evals/canary/canary.js');
      this.canary = new Canary(config.canary, config, pipeline, this.variables);
    }
    const settings = traceSettings(config.env, log);
    if (settings) {
      const { Tracing } = await import('../kit/telemetry/tracing.js');
      this.#tracing = new Tracing(this.proxy.run, settings, config.env, log);
    }
  }

  viewer(): Promise<Viewer> {
    this.#viewer ??= import('../kit/viewer/server/viewer.js').then(({ Viewer }) => new Viewer(this.config, this.proxy));
    return this.#viewer;
  }

  async sendMetrics(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { sendMetrics } = await import('../kit/telemetry/prometheus.js');
    await sendMetrics(
      this.meter,
      { openTakes: this.proxy.run.takes.size, canary: this.canary?.report() },
      request,
      response,
    );
  }

  async stop(): Promise<void> {
    (await this.#viewer?.catch(() => undefined))?.close();
    await this.#tracing?.stop();
  }
}
