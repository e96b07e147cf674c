// Package execmem puts machine code in executable memory. No page is ever writable and
// executable at once, and none is made writable again.
package execmem

// A Region is whole pages that hold one piece of code.
type Region []byte
