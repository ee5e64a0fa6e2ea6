/** JavaScript has no inline flags, so a leading `(?i)` is read here. `.` also matches a line break. */
export const scriptPattern = (source: string): RegExp =>
  source.startsWith('(?i)') ? new RegExp(source.slice(4), 'is') : new RegExp(source, 's');
