const MONTH_MS = 30 * 86_400_000;

/** Makes a sandbox's cassettes read as if they had been recorded 30 days ago. */
export function backdate(box) {
  const earlier = (day) => new Date(Date.parse(day) - MONTH_MS).toISOString().slice(0, 10);
  for (const [name, text] of Object.entries(box.files()))
    box.write(`cassettes/${name}`, text.replace(/20\d\d-\d\d-\d\d/g, earlier));
}
