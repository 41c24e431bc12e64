- id: mergeproof-guard
  name: mergeproof guard
  description: Stops a push that would silently undo work. It needs mergeproof-gate or mergeproof on the PATH.
  entry: contrib/pre-commit-stage
  language: script
  stages: [pre-push]
  always_run: true
  pass_filenames: false
