/** How long a file that has been read is trusted not to have changed on disk. */
const TRUST_MS = 200;
/** Under load over thousands of files, each request would look at the disk. Past `looks` in `TRUST_MS`, trust lasts longer. */
const BUSY = { looks: 200, trustMs: 2000 };
/** Listing every file costs more than all else before a live call, so there it gets rarer while it finds nothing. */
const LISTING = { msForEachFile: 0.5, mostFactor: 20, slowestMs: 1000 };

/** Decides when a cassette's files are looked at again, so that looking takes only a small share of the time. */
export class Trust {
  #listed = { until: 0, untilForLive: 0 };
  #idleListings = 0;
  #looks = { since: 0, count: 0 };
  #endedAt = 0;

  /** Nothing that has been seen so far is trusted any more. */
  end(now: number): void {
    this.#endedAt = now;
    this.#listed = { until: 0, untilForLive: 0 };
  }

  /** If false, the caller looks at the file. */
  holdsForFile(checkedAt: number, now: number): boolean {
    if (now - this.#looks.since > TRUST_MS) this.#looks = { since: now, count: 0 };
    const trustMs = this.#looks.count > BUSY.looks ? BUSY.trustMs : TRUST_MS;
    if (checkedAt > this.#endedAt && now - checkedAt < trustMs) return true;
    this.#looks.count++;
    return false;
  }

  holdsForListing(mayGoLive: boolean, now: number): boolean {
    return now < (mayGoLive ? this.#listed.untilForLive : this.#listed.until);
  }

  noteListing(files: number, hasChanged: boolean, now: number): void {
    this.#idleListings = hasChanged ? 0 : Math.min(this.#idleListings + 1, LISTING.mostFactor);
    const least = files * LISTING.msForEachFile;
    const until = now + least;
    this.#listed = { until, untilForLive: until + Math.min(least * this.#idleListings, LISTING.slowestMs) };
  }
}
