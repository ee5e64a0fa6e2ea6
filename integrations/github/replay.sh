#!/usr/bin/env bash
# The one step of action.yml. The check and the replay both run, so that one job shows all that is wrong.
set -euo pipefail

refuse() {
  echo "::error::$1"
  exit 2
}

# GitHub does not enforce `required`.
[[ ${INPUT_COMMAND:-} =~ [^[:space:]] ]] || refuse 'Give the action a command, as in "command: npm test".'
[[ $INPUT_STRICT =~ ^(true|false)$ ]] || refuse '"strict" must be true or false.'
[[ $INPUT_REPEAT =~ ^(0|[2-9]|[1-9][0-9]+)$ ]] || refuse '"repeat" must be 0, or a whole number from 2.'

# The project's own version if it has one, as its fixtures are of that version.
if ! cli=$(node -p 'path.join(require.resolve("reprise-proxy/package.json"), "../dist/cli.js")' 2>/dev/null); then
  cli=$GITHUB_ACTION_PATH/dist/cli.js
  [ -f "$cli" ] || (cd "$GITHUB_ACTION_PATH" && npm ci --include=dev --no-audit --no-fund)
fi

reports=$(mktemp -d "$RUNNER_TEMP/reprise-XXXXXX")
echo "reports=$reports" >>"$GITHUB_OUTPUT"
tests=(bash -eo pipefail -c "$INPUT_COMMAND")
check=(node "$cli" check)
[ "$INPUT_STRICT" = false ] || check+=(--strict)

# Indented, the findings are a code block whatever they hold.
summed_up() {
  local code=0
  "$@" >"$reports/findings.txt" || code=$?
  cat "$reports/findings.txt"
  { printf '\n---\n\n' && sed 's/^/    /' "$reports/findings.txt"; } >>"$GITHUB_STEP_SUMMARY"
  rm "$reports/findings.txt"
  return "$code"
}

files=0
replay=0
summed_up "${check[@]}" || files=$?
# The flag overrides the config file's live modes, but not these two variables.
REPRISE_ROUTE_MODE='' REPRISE_MCP_MODE='' node "$cli" run --mode replay \
  --report "$reports/run.json" --report "$reports/junit.xml" --report "$reports/summary.md" -- "${tests[@]}" || replay=$?
[ ! -f "$reports/summary.md" ] || { echo && cat "$reports/summary.md"; } >>"$GITHUB_STEP_SUMMARY"
if [ "$replay" = 0 ] && [ "$INPUT_REPEAT" != 0 ]; then
  summed_up "${check[@]}" --repeat "$INPUT_REPEAT" -- "${tests[@]}" || replay=$?
fi
exit $((replay ? replay : files))
