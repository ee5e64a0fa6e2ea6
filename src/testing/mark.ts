/** On a request to a web server under test: the URL of the take to which the model calls that it causes belong. */
export const MARK_HEADER = 'x-reprise-take';
