version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, exhaustive, gocritic, intrange, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    exhaustive: {default-signifies-exhaustive: true}
    misspell: {ignore-rules: [mosquitto]}
    depguard:
      # Data flows one way: plan -> schedule -> runners and stacks -> record -> verdict -> ledger -> report -> cli.
      # Each rule lists the packages under internal/ that its files may import.
      rules:
        sys:
          files: ["**/internal/sys/**", "**/internal/runnerinfo/**", "**/internal/probe/**", "**/logs/*.go", "!$test"]
          list-mode: lax
          deny: [&later {pkg: github.com/confrun/confrun/internal/, desc: it comes later in the flow; see docs/architecture.md}]
          allow: [github.com/confrun/confrun/internal/sys]
        plan:
          files: ["**/plan/*.go", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/sys, github.com/confrun/confrun/internal/runnerinfo, github.com/confrun/confrun/internal/probe]
        runners-and-stacks:
          files: ["**/runners/**", "**/compose/**", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/sys, github.com/confrun/confrun/internal/runnerinfo, github.com/confrun/confrun/internal/probe, github.com/confrun/confrun/internal/record/gist]
        record:
          files: ["**/internal/record/**", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/sys, github.com/confrun/confrun/internal/runnerinfo, github.com/confrun/confrun/internal/record]
        verdict:
          files: ["**/internal/verdict/**", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/record/attempt]
        running:
          files: ["**/internal/sources/**", "**/internal/project/**", "**/internal/schedule/**", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/sys, github.com/confrun/confrun/internal/runnerinfo, github.com/confrun/confrun/internal/record, github.com/confrun/confrun/internal/verdict, github.com/confrun/confrun/internal/sources, github.com/confrun/confrun/internal/project, github.com/confrun/confrun/internal/schedule]
        ledger-rules:
          files: ["**/internal/ledger/*.go", "**/internal/ledger/table/**", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/sys/decode, github.com/confrun/confrun/internal/record/attempt, github.com/confrun/confrun/internal/record/gist, github.com/confrun/confrun/internal/verdict, github.com/confrun/confrun/internal/ledger/table]
        ledger:
          files: ["**/internal/ledger/**", "!$test"]
          list-mode: lax
          deny: [*later]
          allow: [github.com/confrun/confrun/internal/sys, github.com/confrun/confrun/internal/record, github.com/confrun/confrun/internal/verdict, github.com/confrun/confrun/internal/sources, github.com/confrun/confrun/internal/project, github.com/confrun/confrun/internal/ledger]
        starts-nothing:
          files: ["**/internal/sys/**", "**/logs/*.go", "**/plan/*.go", "**/internal/record/**", "**/internal/verdict/**", "**/internal/ledger/**", "!$test"]
          deny:
            - {pkg: github.com/confrun/confrun/runners, desc: it only reads plans and records}
            - {pkg: github.com/confrun/confrun/compose, desc: it only reads plans and records}
        pure:
          files: ["**/internal/verdict/**", "**/internal/record/attempt/**", "**/internal/ledger/*.go", "**/internal/ledger/table/**", "!$test"]
          deny:
            - {pkg: os, desc: the judge and the ledger's rules are pure}
        report:
          files: ["**/internal/report/**", "!$test"]
          deny:
            - {pkg: github.com/confrun/confrun/internal/ledger/claims, desc: a report changes no claim}
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/confrun/confrun/internal/verdict, desc: cli is wiring and judges nothing}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
