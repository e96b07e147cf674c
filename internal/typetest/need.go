package typetest

import (
	"os"
	"testing"
)

// Missing ends a test whose dependency is not there. In CI that is a failure;
// elsewhere the test is skipped.
func Missing(tb testing.TB, what, install string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("%s is missing: install %s", what, install)
	}
	tb.Skipf("%s is missing: install %s", what, install)
}
