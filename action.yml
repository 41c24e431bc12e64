name: mergeproof guard
description: Fails a pull request that would silently undo work on its target branch
branding:
  icon: git-merge
  color: red

inputs:
  base:
    description: The target branch
    default: ${{ github.event.merge_group.base_sha || github.base_ref && format('refs/remotes/origin/{0}', github.base_ref) || '' }}
  head:
    description: The commit to be merged
    default: ${{ github.event.pull_request.head.sha || github.sha }}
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
    # hashFiles cannot see outside the workspace, where an action's own source is.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock harness/{core,host,gate} -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mergeproof
        key: mergeproof-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    # Built away from the workspace, whose toolchain file and Cargo settings are the pull request's.
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path harness/gate --root "$RUNNER_TEMP/mergeproof"
    # Saved before the verdict, so that a blocked pull request does not build it again.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/mergeproof
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MERGEPROOF: ${{ runner.temp }}/mergeproof/bin/mergeproof-gate
        REPORT: ${{ runner.temp }}/mergeproof-guard.json
        BASE_SHA: ${{ inputs.base }}
        HEAD_SHA: ${{ inputs.head }}
        PR_TITLE: ${{ github.event.pull_request.title }}
        PR_BODY: ${{ github.event.pull_request.body }}
      run: '"$GITHUB_ACTION_PATH/contrib/action.sh"'
