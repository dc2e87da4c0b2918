version: "3"

tasks:
  default:
    silent: true
    cmd: task --list

  build:
    desc: Build bin/weir
    env: { CGO_ENABLED: "0" }
    cmd: go build -trimpath -o bin/weir{{exeExt}} ./cmd/weir

  test:
    desc: Run the tests, which need only Go
    cmd: go test ./...

  race:
    desc: Run the tests of the concurrent core under the race detector
    cmd: .ci/run race

  lint:
    desc: Run golangci-lint, with the import rules, and go vet
    cmd: .ci/run lint

  docs:
    desc: Write the reference pages from the component and function declarations
    cmd: go test ./runtime/builtin ./lang/expression -update

  conformance:
    desc: Check the formats against public test suites
    vars:
      TESTS:
        sh: git grep -hoE '^func Test[A-Za-z0-9_]+' -- '*conformance_test.go' | cut -c6-
    cmd: go test -tags conformance -run '^({{splitLines .TESTS | join "|"}})$' ./...

  bench:
    desc: Measure weir against its speed targets (task bench -- --bento PATH)
    deps: [build]
    cmd: go run ./cmd/weir-bench --weir bin/weir{{exeExt}} {{.CLI_ARGS}}

  ci:
    desc: Run all that CI runs
    cmd: .ci/run
