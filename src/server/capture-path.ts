/** The prefix of a request that carries its original URL, as hooks and `--intercept` send it. See `capture.ts`. */
export const CAPTURE_PATH = '/_capture/';
/**
 * Used there in place of a take's id: for a call outside any test, and for one that several running tests may have
 * made.
 */
export const [NO_TAKE, AMBIGUOUS] = ['-', 'ambiguous'];
