package typetest

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Python returns an interpreter that can import the modules: the one that
// .ci/arrays installs, or else the system's. DDT_PYTHON names another.
func Python(tb testing.TB, modules ...string) string {
	tb.Helper()
	candidates := []string{cmp.Or(os.Getenv("DDT_TOOLS"), "/opt/ddt") + "/arrays/bin/python", "/usr/bin/python3", "python3"}
	if chosen := os.Getenv("DDT_PYTHON"); chosen != "" {
		candidates = []string{chosen}
	}
	list := strings.Join(modules, ", ")
	for _, python := range candidates {
		if exec.Command(python, "-c", "import "+list).Run() == nil {
			return python
		}
	}
	Missing(tb, "Python with "+list, "it with .ci/arrays, or name an interpreter in DDT_PYTHON")
	return ""
}
