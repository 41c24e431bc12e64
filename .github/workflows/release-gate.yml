name: release-gate

on: workflow_dispatch

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools && echo CC=musl-gcc >>"$GITHUB_ENV"
      - run: rustup update stable --no-self-update && rustup target add "$TARGET"
      - run: cargo build --locked --release --package mergeproof-gate --target "$TARGET"
      - run: |
          mkdir dist
          cp "target/$TARGET/release/mergeproof-gate" "dist/mergeproof-gate-$(contrib/source-id.sh)-$RUNNER_OS-$RUNNER_ARCH"
          "target/$TARGET/release/mergeproof-gate" --version
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  # The action trusts a binary only by a checksum in its own commit, so the list goes through review.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: |
          tag=gate-$(contrib/source-id.sh)
          gh release create "$tag" dist/* --target "$GITHUB_SHA" --latest=false --notes "Binaries for the action."
          (cd dist && shasum -a 256 -- *) >.github/gate.sha256
          git switch --create "list-$tag"
          git add .github/gate.sha256
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" commit -m "List the binaries of $tag"
          git push origin HEAD
          gh pr create --fill
