package ndfile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/ndfile"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "model")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "model.safetensors")

	weights := ndfile.Of(nd.Of([]float32{1, 2, 3, 4, 5, 6}, 2, 3))
	check(ndfile.Save(ctx, path, map[string]ndfile.Array{"embed": weights.As("bfloat16")}, nil))

	f, err := ndfile.Open(dir)
	check(err)
	row, err := ndfile.Load[float32](ctx, f.Array("embed").Index("1"))
	check(err)
	fmt.Println(f.Names(), f.Array("embed").DType(), row) // [embed] bfloat16 [4. 5. 6.]

	// Cast all of a model, and write it in shards of 5 GB.
	cast := map[string]ndfile.Array{}
	for _, name := range f.Names() {
		cast[name] = f.Array(name).As("float16")
	}
	check(ndfile.Save(ctx, filepath.Join(dir, "half.safetensors"), cast, &ndfile.Options{Metadata: f.Metadata(), ShardSize: 5e9}))
	check(f.Close())
	// Output: [embed] bfloat16 [4. 5. 6.]
}
