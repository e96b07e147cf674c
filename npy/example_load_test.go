package npy_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/npy"
)

func ExampleLoad() {
	dir, err := os.MkdirTemp("", "")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "matrix.npy")

	check(npy.Save(path, nd.Of([]float32{1, 2, 3, 4, 5, 6}, 2, 3).Index(":, 1:")))
	a, err := npy.Load[float32](path)
	check(err)
	fmt.Println(a.Shape(), a.Data()) // [2 2] [2 3 5 6]
	// Output: [2 2] [2 3 5 6]
}
