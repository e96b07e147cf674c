//go:build !unix

package typetest

import "testing"

func guardedPages(_ testing.TB, size int) []byte { return make([]byte, size) }
