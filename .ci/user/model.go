//go:build ignore

// Model writes a small checkpoint, as a user's program on nd and ndfile would.
package main

import (
	"context"
	"log"

	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/ndfile"
)

func main() {
	weight := nd.New[nd.BFloat16](3, 2)
	if err := nd.Convert(weight, nd.Of([]float32{1, 2, 3, 4, 5, 6}, 2, 3).Transpose()); err != nil {
		log.Fatal(err)
	}
	arrays := map[string]ndfile.Array{"weight": ndfile.Of(weight), "bias": ndfile.Of(nd.New[float32](3))}
	if err := ndfile.Save(context.Background(), "model.safetensors", arrays, nil); err != nil {
		log.Fatal(err)
	}
}
