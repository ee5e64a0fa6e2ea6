// The system's theme applies until the reader chooses one. Storage may be switched off, which only costs the memory of it.
const KEY = 'reprise-theme';
const { dataset } = document.documentElement;

export function restoreTheme(): void {
  try {
    dataset.theme = localStorage.getItem(KEY) ?? '';
  } catch {}
}

export function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
  try {
    localStorage.setItem(KEY, dataset.theme);
  } catch {}
}
