//go:build !unix

package input

// maxOpen is how many files a Group keeps open. The system sets no low limit.
func maxOpen() int { return 1 << 16 }
