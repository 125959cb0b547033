version: "2"
run:
  build-tags: [gpu]
linters:
  enable: [errorlint, gocritic, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
