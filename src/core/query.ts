/** What comes before and after a URL's first `?`. */
export function splitQuery(url: string): [path: string, query: string] {
  const mark = url.indexOf('?');
  return mark < 0 ? [url, ''] : [url.slice(0, mark), url.slice(mark + 1)];
}

export const withoutQuery = (url: string): string => splitQuery(url)[0];
