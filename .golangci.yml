version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, unconvert, usestdlibvars]
  settings:
    errorlint:
      errorf: false
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  build-tags: [dist]
