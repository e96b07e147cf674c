version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    gocritic:
      # Buffers that are used again are appended to from their start.
      disabled-checks: [appendAssign]
    depguard:
      # Imports point one way, as docs/architecture.md lays down.
      rules:
        base:
          files: ["${config-path}/internal/arith/*.go", "${config-path}/internal/errs/*.go", "${config-path}/internal/number/*.go", "${config-path}/internal/setting/*.go", "${config-path}/internal/trial/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sys/cpu
          deny:
            - {pkg: unsafe, desc: these packages do arithmetic only}
        elem:
          files: ["${config-path}/internal/elem/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/ddt/ddt/internal/errs
            - github.com/ddt/ddt/internal/number
          deny:
            - {pkg: unsafe, desc: these packages do arithmetic only}
        plan:
          files: ["${config-path}/internal/plan/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/plan
          deny:
            - {pkg: unsafe, desc: these packages do arithmetic only}
        nest:
          files: ["${config-path}/internal/nest/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/mem
            - github.com/ddt/ddt/internal/plan
          deny:
            - {pkg: unsafe, desc: these packages do arithmetic only}
        layout:
          files: ["${config-path}/internal/layout/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/errs
            - github.com/ddt/ddt/internal/plan
        descriptions:
          files: ["${config-path}/internal/notation/*.go", "${config-path}/internal/typecodec/*.go", "${config-path}/internal/gotype/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/errs
            - github.com/ddt/ddt/internal/layout
            - github.com/ddt/ddt/internal/plan
          deny:
            - {pkg: unsafe, desc: these packages do arithmetic only}
        jit:
          files: ["${config-path}/internal/jit/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/jit
            - github.com/ddt/ddt/internal/mem
        kernel:
          files: ["${config-path}/internal/kernel/*.go", "${config-path}/internal/kernel/asm/*.go", "${config-path}/internal/kernel/convert/*.go", "${config-path}/internal/kernel/reduce/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/kernel
            - github.com/ddt/ddt/internal/mem
            - github.com/ddt/ddt/internal/nest
            - github.com/ddt/ddt/internal/number
        engine:
          files: ["${config-path}/internal/engine/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/jit
            - github.com/ddt/ddt/internal/kernel
            - github.com/ddt/ddt/internal/mem
            - github.com/ddt/ddt/internal/nest
            - github.com/ddt/ddt/internal/plan
            - github.com/ddt/ddt/internal/setting
            - github.com/ddt/ddt/internal/trial
        move:
          files: ["${config-path}/internal/move/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/ddt/ddt/internal/arith
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/engine
            - github.com/ddt/ddt/internal/errs
            - github.com/ddt/ddt/internal/gotype
            - github.com/ddt/ddt/internal/jit
            - github.com/ddt/ddt/internal/kernel
            - github.com/ddt/ddt/internal/layout
            - github.com/ddt/ddt/internal/mem
            - github.com/ddt/ddt/internal/nest
            - github.com/ddt/ddt/internal/number
            - github.com/ddt/ddt/internal/plan
            - github.com/ddt/ddt/internal/vectored
          deny:
            - {pkg: net, desc: it would link cgo into every user}
        root:
          files: ["${config-path}/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/ddt/ddt/internal/elem
            - github.com/ddt/ddt/internal/engine
            - github.com/ddt/ddt/internal/errs
            - github.com/ddt/ddt/internal/gotype
            - github.com/ddt/ddt/internal/layout
            - github.com/ddt/ddt/internal/move
            - github.com/ddt/ddt/internal/notation
            - github.com/ddt/ddt/internal/plan
            - github.com/ddt/ddt/internal/typecodec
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
            - {pkg: github.com/ddt/ddt/internal/kernel, desc: use the public packages or move.Explain}
            - {pkg: github.com/ddt/ddt/internal/plan, desc: use the public packages or move.Explain}
  exclusions:
    rules:
      # Only the build with MPI calls these, and .ci/mpi lints that too.
      - {path: 'mpi/(thread|nompi)\.go', linters: [unused]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
