version: "2"
run:
  build-tags: [bazel, upstream]
linters:
  enable: [copyloopvar, errorlint, gocritic, misspell, modernize, nilerr, revive, unconvert, unparam]
  settings:
    misspell:
      mode: restricted
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [rules_krm]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
