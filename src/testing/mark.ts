/** A header of requests to a web server under test. It holds the URL of the take that gets the server's model calls. */
export const MARK_HEADER = 'x-reprise-take';
