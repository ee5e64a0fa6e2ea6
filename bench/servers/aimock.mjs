import { installPeer, peerFile } from '../setup.mjs';

const PACKAGE = ['@copilotkit/aimock', '1.44.0'];

const serve = (port, dir) => [
  ...[process.execPath, peerFile(...PACKAGE, 'dist/cli.js'), '--host', '127.0.0.1', '--port', port],
  ...['--fixtures', dir, '--replay-speed', 'Infinity', '--log-level', 'silent'],
];

export const aimock = {
  name: 'aimock',
  title: `aimock ${PACKAGE[1]}`,
  path: '/v1/chat/completions',
  isPeer: true,
  // It tries its recordings one by one, so a pass over 100,000 takes many minutes.
  cannot: { '30mb-request': 'refuses', '100k-recordings': 'left out' },
  prepare: () => installPeer(...PACKAGE),
  record: (port, dir, upstream) => [...serve(port, dir), '--record', '--provider-openai', upstream],
  scriptOf: (exchanges) => ({
    fixtures: exchanges.map(({ tag, content }) => ({ match: { userMessage: tag }, response: { content } })),
  }),
  perform: (port, file) => [...serve(port, file), '--strict'],
  replay: (port, dir) => [...serve(port, dir), '--strict'],
};
