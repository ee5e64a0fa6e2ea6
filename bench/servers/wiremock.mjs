import { post } from '../client.mjs';
import { BenchError, installPeer, peerFile, requireProgram } from '../setup.mjs';

const PACKAGE = ['wiremock', '3.13.2'];
const FASTEST = [
  '--no-request-journal',
  '--disable-request-logging',
  '--disable-gzip',
  '--disable-response-templating',
];

const serve = (port, dir) => [
  ...['java', '-jar', peerFile(...PACKAGE, `build/wiremock-standalone-${PACKAGE[1]}.jar`)],
  ...['--bind-address', '127.0.0.1', '--port', port, '--root-dir', dir, '--allow-proxy-targets', '127.0.0.1'],
];

async function recordings(url, action, settings = {}) {
  const { status, text } = await post(`${url}/__admin/recordings/${action}`, JSON.stringify(settings));
  if (status !== 200) throw new BenchError(`WireMock could not ${action} recording: ${text.slice(0, 300)}`);
}

export const wiremock = {
  name: 'wiremock',
  title: `WireMock ${PACKAGE[1]}`,
  path: '/v1/chat/completions',
  isPeer: true,
  warmUpSeconds: 8,
  // It takes minutes to record `many`, and tries its recordings one by one.
  cannot: { moved: 'cannot match', many: 'left out' },
  prepare() {
    requireProgram('java');
    installPeer(...PACKAGE);
  },
  record: serve,
  beginRecording: (url, targetBaseUrl) =>
    recordings(url, 'start', { targetBaseUrl, requestBodyPattern: { matcher: 'equalTo' } }),
  endRecording: (url) => recordings(url, 'stop'),
  replay: (port, dir) => [...serve(port, dir), ...FASTEST],
};
