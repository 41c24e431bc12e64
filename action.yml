name: mergeproof guard
description: Fails a pull request that would silently undo work on its target branch
branding:
  icon: git-merge
  color: red

inputs:
  base:
    description: The target branch. By default the pull request's, or the merge queue's
  head:
    description: The commit to be merged. By default the pull request's head
  bar:
    description: The points at which a finding blocks, or `strict` for every finding
  token:
    description: Reads a queued pull request's title and description
    default: ${{ github.token }}
  working-directory:
    description: Where the repository is checked out, with all its history
    default: .

outputs:
  report:
    description: The path of the findings as JSON
    value: ${{ runner.temp }}/mergeproof-guard.json

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
        MERGEPROOF: ${{ runner.temp }}/mergeproof/bin/mergeproof-gate
      run: '"$GITHUB_ACTION_PATH/contrib/action-download.sh"'
    - id: cache
      if: steps.release.outputs.found != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mergeproof
        key: ${{ steps.release.outputs.name }}
    # Built away from the workspace, whose toolchain file and Cargo settings are the pull request's.
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path harness/gate --root "$RUNNER_TEMP/mergeproof"
    # Saved before the verdict, so that a blocked pull request does not build it again.
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/mergeproof
        key: ${{ steps.release.outputs.name }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MERGEPROOF: ${{ runner.temp }}/mergeproof/bin/mergeproof-gate
        REPORT: ${{ runner.temp }}/mergeproof-guard.json
        BASE_SHA: ${{ inputs.base }}
        HEAD_SHA: ${{ inputs.head }}
        BAR: ${{ inputs.bar }}
        TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/contrib/action.sh"'
