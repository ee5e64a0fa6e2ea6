/**
 * The header that a test adds to its requests to a web server. It holds the URL of the take for the server's model
 * calls.
 */
export const TAKE_HEADER = 'x-reprise-take';
