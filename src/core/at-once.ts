/**
 * Runs the jobs in order, at most `most` at a time. After a failure, starts no more, awaits those running, and throws.
 */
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
