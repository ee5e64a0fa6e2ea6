const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const time = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export const count = (value: number): string => whole.format(value);
export const compact = (value: number): string => short.format(value);
export const plural = (value: number, one: string, many = `${one}s`): string =>
  `${count(value)} ${value === 1 ? one : many}`;
export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const largest = (values: number[]): number => values.reduce((most, value) => Math.max(most, value), 0);
export const cssShare = (share: number): string => `${(share * 100).toFixed(3)}%`;

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export const date = (iso?: string): string => (iso && Date.parse(iso) ? day.format(new Date(iso)) : '');
export const clock = (ms: number): string => time.format(ms);

/** Spaces out JSON, on one line if it is short. It goes by tokens, as parsing and printing would round long numbers. */
export function readable(text: string): string {
  if (text.length > 200_000 || !/^\s*[[{]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = (): string => (text.length < 160 ? ' ' : `\n${'  '.repeat(Math.min(depth, 40))}`);
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (token === '{' || token === '[' || token === ',') return token + line();
    if (token === '}' || token === ']') return line() + token;
    return token === ':' ? ': ' : token.trim();
  });
}
