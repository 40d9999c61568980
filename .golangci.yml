version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, exhaustive, gocritic, intrange, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    exhaustive: {default-signifies-exhaustive: true}
    misspell: {ignore-rules: [mosquitto]}
    depguard:
      # Data flows one way: plan -> schedule -> runner -> record -> verdict -> ledger and reports.
      rules:
        pure:
          files: ["**/internal/verdict/*.go", "**/internal/record/attempt/*.go", "**/internal/ledger/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the judge and the ledger's rules are pure}
            - {pkg: github.com/confrun/confrun/internal/record/store, desc: the judge and the ledger's rules are pure}
        running:
          files: ["**/plan/**", "**/runners/**", "**/compose/**", "**/logs/**", "**/internal/schedule/**", "**/internal/record/store/**", "**/internal/verdict/**", "!$test"]
          deny:
            - {pkg: github.com/confrun/confrun/internal/ledger, desc: running tests never touches the ledger}
            - {pkg: github.com/confrun/confrun/internal/ledger/ledgerfile, desc: running tests never touches the ledger}
            - {pkg: github.com/confrun/confrun/internal/report, desc: reporters listen to events}
        facts:
          files: ["**/plan/**", "**/runners/**", "**/compose/**", "**/logs/**", "!$test"]
          deny:
            - {pkg: github.com/confrun/confrun/internal/verdict, desc: runners and stacks report facts and judge nothing}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
