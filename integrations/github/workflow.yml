# Copy to .github/workflows/tests.yml, and replace OWNER/reprise@REF with where you get Reprise from.
name: Tests

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      - id: reprise
        uses: OWNER/reprise@REF
        with:
          command: npm test
          # Once a week, also look for stale answers and flaky tests.
          strict: ${{ github.event_name == 'schedule' }}
          repeat: ${{ github.event_name == 'schedule' && 5 || 0 }}
      - if: failure() && steps.reprise.outputs.reports
        uses: actions/upload-artifact@v4
        with:
          name: reprise-reports
          path: ${{ steps.reprise.outputs.reports }}
