// Reprise needs no settings. This file only keeps Vitest from using the config of the checkout above.
export default {};
