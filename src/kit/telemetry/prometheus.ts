import type { IncomingMessage, ServerResponse } from 'node:http';
import { AggregatorRegistry } from 'prom-client';
import { RepriseError } from '../../core/error.js';
import type { CanaryReport } from '../evals/canary/canary.js';
import type { SideReport } from '../evals/canary/rollout.js';
import { SIDES } from '../evals/verdict/evidence.js';
import { BUCKETS_MS, type Counters, type Series } from './counters.js';

type MetricLabels = Record<string, string | number>;
interface Sample {
  labels: MetricLabels;
  value: number;
  metricName?: string;
}

type Family = [name: string, type: string, help: string, values: Sample[]];

/** What a proxy knows beside its counters. */
interface ProxyState {
  openTakes: number;
  canary?: CanaryReport;
}

const one = (value: number): Sample[] => [{ labels: {}, value }];

const DURATION = 'reprise_exchange_duration_seconds';

function histogram({ buckets, count, ms }: Series, labels: MetricLabels): Sample[] {
  let below = 0;
  const metricName = `${DURATION}_bucket`;
  return [
    ...BUCKETS_MS.map((end, index) => {
      below += buckets[index] as number;
      return { metricName, labels: { ...labels, le: end / 1000 }, value: below };
    }),
    { metricName, labels: { ...labels, le: '+Inf' }, value: count },
    { metricName: `${DURATION}_sum`, labels, value: ms / 1000 },
    { metricName: `${DURATION}_count`, labels, value: count },
  ];
}

const tokens = (series: Series, labels: MetricLabels): Sample[] =>
  Object.entries(series.tokens).flatMap(([type, value]) => (value ? { labels: { ...labels, type }, value } : []));

function canaryFamilies(report: CanaryReport): Family[] {
  const bySide = (value: (side: SideReport) => number): Sample[] =>
    SIDES.map((side) => ({ labels: { side }, value: value(report[side]) }));
  const byLabel = (label: string, values: (side: SideReport) => object): Sample[] =>
    SIDES.flatMap((side) =>
      Object.entries(values(report[side])).map(([name, value]) => ({ labels: { side, [label]: name }, value })),
    );
  const families: Family[] = [
    ['rate', 'gauge', 'The share of new conversations that the candidate gets.', one(report.rate)],
    ['halted', 'gauge', '1 once the rollout has halted.', one(+report.isHalted)],
    ['conversations_total', 'counter', 'Conversations given to each model.', bySide((side) => side.conversations)],
    ['calls_total', 'counter', 'Calls of those conversations.', bySide((side) => side.calls)],
    ['faults_total', 'counter', 'Conversations with each kind of fault.', byLabel('kind', (side) => side.faults)],
    ['fallbacks_total', 'counter', "The candidate's calls that the current model answered.", one(report.fallbacks)],
    ['tokens_total', 'counter', 'Tokens that each model spent.', byLabel('type', (side) => side.tokens)],
    [
      'latency_seconds',
      'gauge',
      'Time to the end of an answer, over the last 10,000.',
      byLabel('percentile', (side) => ({ 50: side.medianMs / 1000, 95: side.p95Ms / 1000 })),
    ],
  ];
  return families.map(([name, ...rest]) => [`reprise_canary_${name}`, ...rest]);
}

function familiesOf(counters: Counters, { openTakes, canary }: ProxyState): object[] {
  // Outcomes that have not happened are there as 0, or `increase()` would overlook a route's first miss.
  const each = (samples: (series: Series, labels: MetricLabels) => Sample[]): Sample[] =>
    [...counters.routes].flatMap(([route, all]) =>
      Object.entries(all).flatMap(([outcome, series]) => samples(series, { route, outcome })),
    );
  const { rss, heapUsed } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  const rows: Family[] = [
    [
      'reprise_exchanges_total',
      'counter',
      'Exchanges that have ended.',
      each(({ count }, labels) => [{ labels, value: count }]),
    ],
    [
      DURATION,
      'histogram',
      'Time from a request to the end of its reply.',
      each((series, labels) => (series.count ? histogram(series, labels) : [])),
    ],
    ['reprise_tokens_total', 'counter', 'Tokens that live calls spent, and that replayed calls saved.', each(tokens)],
    ...(canary ? canaryFamilies(canary) : []),
    ['reprise_open_takes', 'gauge', 'Takes that are open.', one(openTakes)],
    ['process_resident_memory_bytes', 'gauge', 'Resident memory.', one(rss)],
    ['nodejs_heap_size_used_bytes', 'gauge', 'JavaScript heap in use.', one(heapUsed)],
    ['process_cpu_seconds_total', 'counter', 'User and system CPU time.', one((user + system) / 1e6)],
    [
      'process_start_time_seconds',
      'gauge',
      'When the process started, since the epoch.',
      one(performance.timeOrigin / 1000),
    ],
  ];
  return rows.map(([name, type, help, values]) => ({ name, type, help, values, aggregator: 'first' }));
}

/** Answers `GET /metrics`. */
export async function sendMetrics(
  counters: Counters,
  state: ProxyState,
  { method, url = '' }: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if ((method !== 'GET' && method !== 'HEAD') || !/^\/metrics\/?(?:\?|$)/.test(url))
    throw new RepriseError('not_found', 'The metrics are at GET /metrics.');
  // This is prom-client's way in for numbers that were counted elsewhere.
  const registry = AggregatorRegistry.aggregate([familiesOf(counters, state)]);
  const text = await registry.metrics();
  response.writeHead(200, { 'content-type': registry.contentType, 'cache-control': 'no-store' }).end(text);
}
