// Chromium from PATH, and the built `reprise ui`.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);

/** Leads to loopback, but neither the browser nor Reprise can tell by its name. */
export const FAR_HOST = 'viewer.test';

export function chromiumPath() {
  const candidates = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, 'chromium'));
  const found = candidates.find(existsSync);
  if (!found) throw new Error('These tests need chromium on PATH.');
  return found;
}

/** Gives `visit(url)`. A test fails if its page throws, breaks its own policy or asks another origin for anything. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: chromiumPath(),
      args: [...QUIET, `--host-resolver-rules=MAP ${FAR_HOST} 127.0.0.1`],
    });
  });
  afterAll(() => browser?.close());

  return async function visit(url, { isForeign, origin = new URL(url).origin, ...options } = {}) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 860 },
      permissions: ['clipboard-read', 'clipboard-write'],
      ...options,
    });
    const page = await context.newPage();
    page.setDefaultTimeout(WAIT.timeout);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      if (!isForeign) expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export function startUi(box) {
  const { child, output, done } = box.start(['ui', '--port', '0']);
  return new Promise((resolve, reject) => {
    child.stdout.on('data', () => {
      const found = /http:\S+\/_reprise\//.exec(output.stdout);
      if (found) resolve(found[0]);
    });
    done.then(({ stderr }) => reject(new Error(stderr)));
  });
}

const WAIT = { timeout: 20_000 };
export const textOf = (locator) => expect.poll(async () => (await locator.allInnerTexts()).join('\n'), WAIT);
export const countOf = (locator) => expect.poll(() => locator.count(), WAIT);
