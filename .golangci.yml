version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    depguard:
      rules:
        plan:
          files: ["**/internal/plan/*.go", "**/internal/number/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
          deny:
            - {pkg: unsafe, desc: these packages do arithmetic only}
        kernel:
          files: ["**/internal/kernel/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, golang.org/x/sys, github.com/ddt/ddt/internal/plan, github.com/ddt/ddt/internal/number]
        root:
          files: ["${config-path}/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, golang.org/x/sys, github.com/ddt/ddt/internal]
          deny:
            - {pkg: net, desc: it would link cgo into every user}
        storage:
          files: ["${config-path}/file/**", "${config-path}/gpu/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/ddt/ddt/internal/kernel, desc: host kernels are reached through the root package}
            - {pkg: github.com/ddt/ddt/mpi, desc: storage does not depend on other systems}
            - {pkg: github.com/ddt/ddt/npy, desc: storage does not depend on formats}
        systems:
          files: ["${config-path}/mpi/**", "${config-path}/npy/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/ddt/ddt/internal/kernel, desc: use the root package and file}
            - {pkg: github.com/ddt/ddt/internal/plan, desc: use the root package and file}
            - {pkg: github.com/ddt/ddt/gpu, desc: use the root package and file}
        command:
          files: ["${config-path}/cmd/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/ddt/ddt/internal/kernel, desc: use the public packages and internal/inspect}
            - {pkg: github.com/ddt/ddt/internal/plan, desc: use the public packages and internal/inspect}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
