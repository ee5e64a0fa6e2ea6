import { messageOf, RepriseError } from '../../core/error.js';
import { MCP, type Recording, type Redacted, type Reply } from '../../core/exchange.js';
import { grouped } from '../../core/grouped.js';
import { withoutQuery } from '../../core/query.js';
import { StreamWatch } from '../../dialects/stream-watch.js';
import type { Side } from '../../match/comparison.js';
import { secretsInVariables } from '../../redact/sources.js';
import { parseTrajectory, printTrajectory } from '../../store/cassette/format.js';
import { asRecorded, scan } from '../../take/quoted-secrets.js';
import type { Attempt } from '../../take/recorder.js';
import type { Run } from '../../take/run.js';
import type { Take } from '../../take/take.js';
import { Links } from '../../transports/http/links.js';
import { endFault, statusFault } from '../../transports/http/save-policy.js';
import { RequestReader } from '../../transports/request-reader.js';
import { Chunks } from '../../wire/chunks.js';
import { Framer } from '../../wire/framer.js';
import { type Config, sharedPatterns } from '../config/resolve.js';
import { decoded, type Fills, filled } from './decode.js';
import { ExistingRecordings } from './existing-recordings.js';
import { type RoutedUrl, routeOfUrl, splitUrl } from './route-of-url.js';
import { Skip, type SourceExchange, type SourceFile } from './source.js';
import type { SuiteHosts } from './suite-hosts.js';

export interface ImportTask {
  file: string;
  source: SourceFile;
  cassette: string;
  /** Present if the file is one test's in a suite. It is then stored as that test's fixture would store it. */
  suite?: SuiteHosts;
  notes?: string[];
}

export interface FileReport {
  file: string;
  cassette: string;
  format: string;
  imported: number;
  /** How many the cassette had already. */
  present: number;
  /** How many of those imported are not the bytes that were sent. */
  inexact: number;
  skipped: { entry: number; request: string; reason: string }[];
  notes: string[];
}

/** An exchange that is fit to be saved. */
interface ImportableExchange {
  /** The file's take, or its part in the shared cassette. */
  take: Take;
  asked: Side;
  reply: Reply;
  origin?: string;
  carried: NonNullable<Attempt['carried']>;
}

type EntryLabel = Omit<SourceFile['entries'][number], 'read'>;

/** How Ruby VCR's `filter_sensitive_data` is used by convention. */
const SOURCE_PLACEHOLDER = /<[A-Z][A-Z\d]*(?:_[A-Z\d]+)+>/g;
const URL_PLACEHOLDER = /(?:<|%3C)([A-Z][A-Z\d_]*)(?:>|%3E)/;

/** Empties a list as it goes, so that a large file is not in memory once for each step of its import. */
function* drained<T>(items: T[]): Generator<T> {
  for (items.reverse(); items.length; ) yield items.pop() as T;
}

/** Imports one file into a cassette, as one take. Nothing is written before `save`. */
export class FileImport {
  readonly #take: Take;
  readonly #reader: RequestReader;
  readonly #ready: ImportableExchange[] = [];
  readonly #skipped: FileReport['skipped'] = [];
  readonly #notes: Set<string>;
  #start?: number;

  constructor(
    private readonly task: ImportTask,
    run: Run,
    private readonly config: Config,
    private readonly fills: Fills,
  ) {
    this.#notes = new Set(task.notes);
    const shared = task.suite && sharedPatterns(config);
    this.#take = run.open({ cassette: task.cassette, mode: 'record', shared });
    // Opened now, so that it learns the file's secrets too.
    if (shared) this.#take.sharedPart();
    this.#reader = new RequestReader(config.maxDepth, config.matchHeaders);
    for (const [placeholder, value] of fills) this.#learn(placeholder.replace(/\W/g, ''), value);
  }

  async read(): Promise<void> {
    const exchanges: [EntryLabel, SourceExchange][] = [];
    // Learn all secrets first: a body may quote a credential that appears in a header only in a later exchange.
    for (const { read, ...label } of drained(this.task.source.entries)) {
      await this.#attempt(label, () => {
        this.#learn('URL', label.url ?? '');
        const exchange = read();
        for (const { headers } of [exchange.request, exchange.reply])
          for (const take of this.#take.parts) this.#reader.learn(take, headers);
        exchanges.push([label, exchange]);
      });
    }
    for (const [label, exchange] of drained(exchanges)) await this.#attempt(label, () => this.#prepare(exchange));
    for (const index of this.#take.indexes) {
      index.loadAll();
      const [damage] = index.allDamage();
      if (damage) throw damage;
    }
  }

  save(): FileReport {
    const { redactor } = this.#take;
    const counts = { imported: 0, present: 0, inexact: 0 };
    for (const [take, ready] of grouped(drained(this.#ready), (each) => each.take)) this.#saveIn(take, ready, counts);
    const skipped = this.#skipped
      .sort((a, b) => a.entry - b.entry)
      .map((each) => ({ ...each, request: redactor.text(each.request), reason: redactor.text(each.reason) }));
    const notes = [...this.#notes].map((note) => redactor.text(note));
    const { file, cassette, source } = this.task;
    return { file, cassette, format: source.format, ...counts, skipped, notes };
  }

  #saveIn(take: Take, ready: ImportableExchange[], counts: Pick<FileReport, 'imported' | 'present' | 'inexact'>): void {
    const { recorder, index } = take;
    // An earlier file of this import may have written here.
    index.distrust();
    index.loadAll();
    const existing = new ExistingRecordings(take);
    recorder.together(() => {
      for (const { asked, reply, origin, carried } of drained(ready)) {
        const earlier = existing.claim(asked.print, reply);
        if (earlier === 'same') {
          counts.present++;
          continue;
        }
        if (earlier)
          this.#notes.add(
            take === this.#take
              ? 'the cassette has another reply to one of these requests, and replays that first. Give each test a cassette of its own'
              : 'the shared cassette has another reply to one of these requests. To give each test its own, set "shared": [] and import again',
          );
        recorder.save({ ...recorder.begin(asked, false), carried }, reply, origin);
        counts.imported++;
        if (carried.imported?.inexact) counts.inexact++;
        for (const why of carried.imported?.inexact ?? []) this.#notes.add(`not exact: ${why}`);
      }
    });
  }

  #learn(name: string, value: string): void {
    for (const [, secret] of secretsInVariables({ [name]: value }))
      for (const { secrets } of this.#take.parts) secrets.add(secret);
  }

  async #attempt({ number, method = '', url = '' }: EntryLabel, work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      const reason = this.#take.redactor.text(messageOf(error));
      if (!(error instanceof Skip || error instanceof RepriseError))
        throw new RepriseError('bad_usage', `Cannot import entry ${number} of ${this.task.file}: ${reason}.`);
      const parts = splitUrl(url);
      const target = parts ? parts.host + parts.rest : url.replace(/\/\/[^/]*@/, '//').slice(0, 80);
      this.#skipped.push({ entry: number, request: `${method.toUpperCase()} ${withoutQuery(target)}`, reason });
    }
  }

  #routeOfUrl({ url: written, method, extras }: SourceExchange): RoutedUrl {
    const url = filled(written, this.fills);
    if (extras && url.startsWith(extras.base))
      return { route: extras.route, base: extras.base, rest: url.slice(extras.base.length) };
    if (!splitUrl(url)) this.#refusePlaceholder(url);
    const plain = routeOfUrl(url, this.config.upstream);
    return this.task.suite?.route(url, method.toUpperCase(), plain) ?? plain;
  }

  #refusePlaceholder(url: string): void {
    const name = URL_PLACEHOLDER.exec(url)?.[1];
    if (name) throw new Skip(`its URL has the placeholder <${name}>. Give the value with --fill '<${name}>=VALUE'`);
  }

  async #prepare(exchange: SourceExchange): Promise<void> {
    const { status, extras, inexact, startedAt } = exchange;
    const method = exchange.method.toUpperCase();
    if (status === 101 || /^wss?:/i.test(exchange.url)) throw new Skip('it is a WebSocket');
    if (status === 304 && !extras) throw new Skip("the reply came from the client's cache");
    if (status < 200 || method === 'CONNECT' || method === MCP) throw new Skip('it is no HTTP request with a reply');
    const { route, rest, base, isNew } = this.#routeOfUrl(exchange);
    const take = this.#take.takeFor({ method, route, rest });
    const limit = this.config.maxBodyBytes;
    const sent = await decoded(exchange.request, limit, this.fills);
    const received = await decoded(exchange.reply, limit, this.fills);
    const content = new Chunks([sent.bytes]);
    const incoming = { method, route, rest, ...sent, bytes: content, content, prefix: `/${route}` };
    const print = asRecorded(take, scan(take, this.#reader.read(take, incoming)));
    const { request, dialect } = print;
    if (!extras) this.#refusePlaceholder(`${request.path}?${request.query}`);
    this.#reader.learn(take, received.headers);

    const framer = new Framer(received.headers['content-type'] ?? '', request.path);
    const watch = new StreamWatch(dialect, request);
    const ms = Math.max(0, Math.round(exchange.ms ?? 0));
    const frames = [...framer.push(received.bytes, ms), ...framer.end(ms)];
    watch.see(framer.framing ?? 'whole', frames);
    const headers = Object.fromEntries(Object.entries(received.headers).map(([name, value]) => [name, String(value)]));
    const reply: Reply = { status, headers, ...framer.body() };
    const times = Array.isArray(extras?.times) ? extras.times.filter(Number.isFinite) : [];
    if (times.length === reply.times.length) reply.times = times;

    const here = take.world();
    const now = startedAt ?? here.now;
    this.#start = Math.min(this.#start ?? now, now);
    const world = extras
      ? { now, takeStart: now - extras.takeAgeMs, utcOffset: extras.utcOffset, folders: { ...extras.folders } }
      : { ...here, now, takeStart: this.#start };
    const asked = { print, world };
    // An exchange from `reprise export` has been saved before, so its status is accepted.
    const saveStatus = extras ? [status] : this.config.saveStatus;
    const attempt = take.recorder.begin(asked, false);
    const fault =
      statusFault({ take, attempt, hasDummyKey: false, saveStatus }, reply) ?? endFault(attempt, reply, watch, true);
    // A test may be about an error, and its recorder replayed whatever it had.
    if (fault && this.task.suite) this.#notes.add(`kept, though a live run would not save it: ${fault}`);
    else if (fault) throw new Skip(fault);

    const links = URL.canParse(base) ? new Links(base, `/${route}`) : undefined;
    links?.reply(reply, request.path);
    const linked = links?.isUsed ? base : undefined;
    const origin = extras ? extras.origin : linked;
    const imported = { format: this.task.source.format, inexact: inexact.length ? inexact : undefined };
    const carried = extras
      ? { aliases: extras.aliases, acceptedAt: extras.acceptedAt, imported: extras.imported }
      : { imported };
    const ready = { take, asked, reply, origin, carried };
    this.#checkStorable(ready);
    this.#ready.push(ready);

    if (isNew)
      this.#notes.add(
        `no route leads to ${base}, so it is now "${route}". Point its client at /${route}, and record with --upstream ${route}=${base}`,
      );
    if (startedAt === undefined) this.#notes.add('the source has no date, so the time of the import is used');
    if (this.task.source.format !== 'Ruby VCR') return;
    const text = take.redactor.text(`${sent.bytes.toString('latin1')} ${received.bytes.toString('latin1')}`);
    for (const name of text.match(SOURCE_PLACEHOLDER) ?? [])
      this.#notes.add(`${name} in a body is kept as text. If it is a placeholder, add --fill '${name}=VALUE'`);
  }

  /**
   * Throws if the method, status or headers would make the cassette file unreadable. No HTTP parser has checked them.
   */
  #checkStorable({ asked, reply, origin, carried }: ImportableExchange): void {
    const { request } = asked.print;
    const head = this.#take.redactor.reply({ ...reply, frames: [] }, request);
    const bare: Recording = {
      ...carried,
      id: 'a',
      world: asked.world,
      origin,
      request: { ...request, form: 'none' },
      reply: head,
    };
    parseTrajectory(Buffer.from(printTrajectory([bare as Redacted<Recording>])));
  }
}
