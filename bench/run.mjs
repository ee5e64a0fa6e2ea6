// npm run bench -- [NAME...]    A name is a section, a workload or a server; docs/benchmarks.md has the method.
import { cpus } from 'node:os';
import { Lab } from './lab.mjs';
import { commands } from './sections/commands.mjs';
import { fidelity } from './sections/fidelity.mjs';
import { firstPass, firstRecording, large } from './sections/first-pass.mjs';
import { fixtures } from './sections/fixtures.mjs';
import { mcp, mcpHttp } from './sections/mcp.mjs';
import { memory } from './sections/memory.mjs';
import { misses } from './sections/misses.mjs';
import { recording } from './sections/recording.mjs';
import { redis } from './sections/redis.mjs';
import { replay } from './sections/replay.mjs';
import { saving } from './sections/saving.mjs';
import { scripted } from './sections/scripted.mjs';
import { start } from './sections/start.mjs';
import { assertions, takes } from './sections/takes.mjs';
import { upkeep } from './sections/upkeep.mjs';
import { websocket } from './sections/websocket.mjs';
import { aimock } from './servers/aimock.mjs';
import { bare } from './servers/bare.mjs';
import { reprise } from './servers/reprise.mjs';
import { wiremock } from './servers/wiremock.mjs';
import { BenchError, requireProgram } from './setup.mjs';

/**
 * A section is a table: `{ name, title, rows, needs?, servers?, measure(lab, row, servers) }`. `needs` lists programs,
 * `servers` limits the servers that take part, and `measure` gives one row's cells by column name.
 */
const SECTIONS = [
  firstPass,
  firstRecording,
  large,
  fidelity,
  replay,
  start,
  recording,
  memory,
  misses,
  scripted,
  mcp,
  mcpHttp,
  websocket,
  redis,
  takes,
  fixtures,
  assertions,
  saving,
  commands,
  upkeep,
];
const SERVERS = [bare, aimock, wiremock, reprise];

function select(names) {
  const kinds = {
    Sections: SECTIONS.map(({ name }) => name),
    Workloads: [...new Set(SECTIONS.flatMap(({ rows }) => rows))],
    Servers: SERVERS.map(({ name }) => name),
  };
  const unknown = names.find((name) => !Object.values(kinds).flat().includes(name));
  if (unknown) {
    const known = Object.entries(kinds).map(([kind, all]) => `${kind}: ${all.join(', ')}.`);
    throw new BenchError(`"${unknown}" names nothing here.\n${known.join('\n')}`);
  }
  const isChosen = (kind, name) => names.includes(name) || !kinds[kind].some((each) => names.includes(each));
  const plan = SECTIONS.filter(({ name }) => isChosen('Sections', name))
    .map((section) => ({
      section,
      rows: section.rows.filter((row) => isChosen('Workloads', row)),
      servers: (section.servers ?? SERVERS).filter(({ name }) => isChosen('Servers', name)),
    }))
    .filter(({ rows, servers }) => rows.length && servers.length);
  if (!plan.length) throw new BenchError('No section has those workloads and servers.');
  return plan;
}

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

async function main(names) {
  const plan = select(names);
  for (const { section } of plan) for (const program of section.needs ?? []) requireProgram(program);
  for (const server of new Set(plan.flatMap(({ servers }) => servers))) server.prepare?.();
  console.log(`${cpus()[0]?.model}, ${cpus().length} cores, ${process.platform}, Node ${process.versions.node}`);
  const lab = await Lab.open();
  for (const { section, rows, servers } of plan) {
    console.log(`\n### ${section.title}\n`);
    for (const row of rows) {
      const cells = await section.measure(lab, row, servers);
      if (row === rows[0]) {
        printRow(['Workload', ...Object.keys(cells)]);
        printRow(['---', ...Object.keys(cells).map(() => '--:')]);
      }
      printRow([row, ...Object.values(cells)]);
    }
  }
}

// Exiting is what stops the servers and removes their folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
try {
  await main(process.argv.slice(2));
  process.exit(0);
} catch (error) {
  console.error(error instanceof BenchError ? `bench: ${error.message}` : error);
  process.exit(1);
}
