name: nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:
    inputs:
      fuzz-seconds:
        description: Seconds of fuzzing for each engine
        type: number
        default: 1200

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  ENGINES: '["gix", "libgit2", "oak@0.102.1", "oak@0.109.0", "oak-hosted@0.109.0", "git", "git-porcelain", "dulwich@1.2.22", "isomorphic-git@1.47.2"]'
  MERGEPROOF_CACHE: ${{ github.workspace }}/tools/cache

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    outputs:
      engines: ${{ env.ENGINES }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: ${{ env.MERGEPROOF_CACHE }}
          key: engines-${{ hashFiles('.github/workflows/nightly.yml') }}
      - run: rustup update stable --no-self-update
      - run: cargo install --locked --path . --root tools
      - name: Install each release
        run: jq -r '.[] | select(contains("@")) | sub("-hosted"; "")' <<<"$ENGINES" | xargs -rn1 tools/bin/mergeproof install
      # An artifact does not keep file modes; an archive does.
      - run: tar -cf tools.tar tools
      - uses: actions/upload-artifact@v4
        with:
          name: tools
          path: tools.tar
          retention-days: 1

  suite:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        engine: ${{ fromJSON(needs.build.outputs.engines) }}
        shard: [1, 2, 3, 4]
    env:
      ENGINE: ${{ matrix.engine }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: tools
      - run: tar -xf tools.tar && tools/bin/mergeproof vendor sync
      - run: >-
          tools/bin/mergeproof run --engine "$ENGINE" --shard "$SHARD/4" --allow-known-bugs
          >"$ENGINE-$SHARD.jsonl"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: rows-${{ matrix.engine }}-${{ matrix.shard }}
          path: "*.jsonl"

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        engine: ${{ fromJSON(needs.build.outputs.engines) }}
    env:
      ENGINE: ${{ matrix.engine }}
      BUDGET: ${{ inputs.fuzz-seconds || 1200 }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: tools
      - run: tar -xf tools.tar
      - run: >-
          tools/bin/mergeproof fuzz --engine "$ENGINE" --seed "$GITHUB_RUN_ID" --seconds "$BUDGET"
          --allow-known-bugs --out found >/dev/null
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-${{ matrix.engine }}
          path: found
          if-no-files-found: ignore

  report:
    needs: [build, suite]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: tools
      - uses: actions/download-artifact@v5
        with:
          pattern: rows-*
          path: rows
          merge-multiple: true
      - name: Merge the shards into one report
        run: |
          tar -xf tools.tar
          tools/bin/mergeproof report rows/*.jsonl \
            --html report/report.html --junit report/junit.xml --markdown report/summary.md
          cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
          cat rows/*.jsonl >tonight.jsonl
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
      - uses: actions/cache/restore@v4
        with:
          path: last.jsonl
          key: rows-${{ github.run_id }}
          restore-keys: rows-
      - name: Compare with the last night that had no regression
        if: ${{ hashFiles('last.jsonl') != '' }}
        run: |
          printf '\n## Since the last run\n\n' >>"$GITHUB_STEP_SUMMARY"
          tools/bin/mergeproof compare last.jsonl tonight.jsonl | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
      - run: mv tonight.jsonl last.jsonl
      # A night with a shard missing is no baseline.
      - if: ${{ needs.suite.result == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: last.jsonl
          key: rows-${{ github.run_id }}-${{ github.run_attempt }}
