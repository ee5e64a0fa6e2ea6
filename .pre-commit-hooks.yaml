- id: reprise-check
  name: reprise check
  description: Find damage and secrets in the cassettes that are being committed
  entry: reprise check
  language: node
  files: (^|/)cassettes/.+/[^/]+\.json$
