import { defineConfig } from '@playwright/test';

const url = `http://127.0.0.1:${process.env.PORT ?? 3000}`;

export default defineConfig({
  fullyParallel: true,
  use: { baseURL: url, launchOptions: { executablePath: process.env.CHROMIUM } },
  webServer: { command: 'node --import reprise-proxy/register server.js', url },
});
