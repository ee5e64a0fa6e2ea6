/** Starts the jobs in order, with at most `most` under way. After a failure none is started, and the rest are awaited. */
export async function atOnce<T>(
  most: number,
  jobs: readonly T[],
  work: (job: T, index: number) => Promise<unknown>,
): Promise<void> {
  const queue = jobs.entries();
  const faults: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (const [index, job] of queue) if (!faults.length) await work(job, index).catch((error) => faults.push(error));
  };
  await Promise.all(Array.from({ length: Math.min(most, jobs.length) }, worker));
  if (faults.length) throw faults[0];
}
