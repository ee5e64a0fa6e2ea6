- id: reprise-check
  name: reprise check
  description: Find damage and secrets in the cassettes that are being committed
  entry: npx --no-install reprise check
  # With `node`, pre-commit installs from git with `npm -g`, under which npm cannot build a package.
  language: system
  files: (^|/)cassettes/.+/[^/]+\.json$
