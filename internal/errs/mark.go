package errs

import "fmt"

// A marked error reads as its cause, and also matches a sentinel.
type marked struct{ cause, sentinel error }

func (m marked) Error() string   { return m.cause.Error() }
func (m marked) Unwrap() []error { return []error{m.cause, m.sentinel} }

// Markf is [fmt.Errorf] for an error that matches a sentinel without repeating its text.
func Markf(sentinel error, format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), sentinel}
}
