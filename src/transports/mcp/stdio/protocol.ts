import { RepriseError } from '../../../core/error.js';

/**
 * What `reprise mcp` and its take say to each other: lines whose first character gives their kind. The stand-in
 * owns the pipes and the server's process, so that a proxy never runs a command that a request has named.
 */
export const LINE_KIND = {
  /** To the take: the server's `Surroundings`, as JSON. */
  surroundings: 'K',
  /** To the take: a script for the server, as JSON. */
  script: 'P',
  /** A message from or to the client. */
  client: 'C',
  /** A message from or to the server, which the first one starts. */
  server: 'S',
  /** The client's input has ended; and so should the server's. */
  end: 'E',
  /** To the take: the server is gone, and why. To the stand-in: all is over. */
  gone: 'X',
} as const;

/** The code of a local server. */
export interface ServerSource {
  /** The file that its command names. */
  entry: string;
  /** Of that file and all that it imports. */
  hash: string;
}

/** What a stdio server is started with. */
export interface Surroundings {
  secrets: string[];
  /** Paths, by where they are given: the working folder, an argument or a variable. */
  folders: Record<string, string>;
  source?: ServerSource;
}

/** One end of that connection: the stand-in or the take. */
export interface Peer {
  hear(line: string): void;
  /** The other end is gone. */
  close(): void;
}

export function checkServerName(name: string): void {
  if (!/^[A-Za-z0-9][\w-]*$/.test(name)) {
    throw new RepriseError(
      'bad_usage',
      `${JSON.stringify(name)} cannot name an MCP server. Use letters, digits, - and _.`,
    );
  }
}
