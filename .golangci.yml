version: "2"
run:
  build-tags: [bazel, upstream]
linters:
  enable: [copyloopvar, errorlint, gocritic, misspell, modernize, nilerr, revive, unconvert, unparam]
  settings:
    misspell:
      mode: restricted
  exclusions:
    rules:
      # Users' kustomizations still have the deprecated fields.
      - linters: [staticcheck]
        text: 'SA1019: .*\.(CommonLabels|PatchesJson6902|PatchesStrategicMerge|Vars) is deprecated'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [rules_krm]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
