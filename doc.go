// Package ddt moves data that lies scattered in memory: a face of a 3-D grid,
// some fields of a slice of structs, one channel of an image, an index list.
// Describe the layout once, and ddt packs, unpacks, copies, converts and streams
// it from any offset, on vector kernels.
//
// Two nouns carry the package. A [Type] says where bytes lie; it is immutable and
// has no memory attached. A [View] is a Type bound to memory, and behaves as one
// flat stream of bytes.
//
//	face := ddt.Subarray([]int{n, n, n}, []int{n, n, 1}, []int{0, 0, 1}, ddt.RowMajor, ddt.Float64)
//	v, err := ddt.Bind(grid, face, 1) // bounds are checked here, once
//	_, err = v.Pack(wire)             // or v.WriteTo(conn), ddt.Copy(other, v)
//
// A Type means its flat type map, as the MPI standard defines it for derived
// datatypes. Zero counts, empty blocks, and negative or zero strides,
// displacements and extents are all valid. Types come from constructors such as
// [Vector] and [Subarray], from Go types through [Of], or from text through [Parse].
//
// No argument makes the package panic, or touch memory outside the slices that it
// was given. Errors match the sentinels below through [errors.Is], and a call that
// fails on its arguments has written nothing.
//
// The same Types and Views serve [github.com/ddt/ddt/file] for files of
// any size, [github.com/ddt/ddt/npy] for NumPy's arrays,
// [github.com/ddt/ddt/gpu] for device memory and
// [github.com/ddt/ddt/mpi] for clusters.
package ddt
