name: Reprise
description: Check the cassettes and replay your agent's tests, with no key and no live call
branding:
  icon: repeat
  color: blue

inputs:
  command:
    description: The test command. Bash reads it.
    required: true
  working-directory:
    description: The project's folder
    default: .
  strict:
    description: Also fail on accepted or old recordings, or if there are none (true or false)
    default: "false"
  repeat:
    description: After a passing replay, look for flaky tests in this many more runs (0 for none)
    default: "0"

outputs:
  reports:
    description: The folder with run.json, junit.xml and summary.md
    value: ${{ steps.replay.outputs.reports }}

runs:
  using: composite
  steps:
    - id: replay
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # As variables, so that no input becomes part of the script.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_REPEAT: ${{ inputs.repeat }}
      run: bash "$GITHUB_ACTION_PATH/integrations/github/replay.sh"
