// A misspelt variable or route is not an error, as any name is allowed. But it can send a call live, so it gets a
// notice.
import { ROUTES } from '../../upstream/routes.js';
import { OPTIONS, variableOf } from './options.js';

const shortened = (word: string): string[] => [
  word,
  ...[...word].map((_, at) => word.slice(0, at) + word.slice(at + 1)),
];

/** The known name that one wrong, missing, added or swapped letter turns into `word`. */
function meantBy(word: string, known: string[]): string | undefined {
  if (known.includes(word)) return undefined;
  const forms = new Set(shortened(word));
  return known.find((name) => shortened(name).some((form) => forms.has(form)));
}

export function typoNotices(variables: string[], routes: string[]): string[] {
  const options = Object.keys(OPTIONS).map(variableOf);
  // Many words are one letter from "xai" or "groq", and "openai2" is a second gateway.
  const builtIn = [...ROUTES.keys()].filter((route) => route.length > 4);
  return [
    ...variables
      .filter((name) => name.startsWith('REPRISE_'))
      .flatMap((name) => {
        const meant = meantBy(name, options);
        return meant ? `${name} is no option, and is ignored. Did you mean ${meant}?` : [];
      }),
    ...[...new Set(routes)]
      .filter((route) => !/\d/.test(route))
      .flatMap((route) => {
        const meant = meantBy(route, builtIn);
        return meant ? `"${route}" is taken as a route of your own. Did you mean "${meant}"?` : [];
      }),
  ];
}
