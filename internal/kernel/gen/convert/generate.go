// Package convert generates the vector kernels of internal/kernel/convert.
//
// Every kernel is one loop, whose step loads two vectors of lanes, works on them and
// stores them. This file says which kernels there are, in terms of a machine. Each
// machine writes its instructions as text, with registers assigned by hand.
package convert

import (
	"fmt"
	"go/format"
	"strings"
)

// A machine writes the steps of one instruction set. They work on registers 0 and 1, in
// lanes of so many bytes, and may use 2 to 5 as they like.
type machine interface {
	// loadIntegers extends to the lanes. storeIntegers clamps values in the range of
	// from to that of to.
	loadIntegers(from kind, lane int)
	storeIntegers(to, from kind, lane int)
	loadFloats(from kind, lane int)
	storeFloats(to kind, lane int)
	toFloats(from kind, lane int)
	// toIntegers rounds to values that storeIntegers takes for the kind that it returns.
	toIntegers(to kind, lane int) kind

	// constant returns a register that holds a value in each lane.
	constant(lane int, value uint64) int
	// operate computes dst = a op b in 64-bit lanes.
	operate(op operation, dst, a, b int)
	shiftRight(dst, src, bits int)

	scale(lane int)
	swapTriples()
	// scan returns the instructions that follow the loop.
	scan(lane int) []string

	vectorSize() int
}

type operation int

const (
	add operation = iota
	subtract
	and
	andNot
	or
)

// Generate gives write the assembly and the Go tables of each architecture.
func Generate(write func(name string, text []byte)) {
	amd64, arm64 := newFile(amd64Macros), newFile(arm64Macros)
	amd64.level("avx2", &x86{file: amd64, size: 32})
	amd64.level("avx512", &x86{file: amd64, size: 64})
	arm64.level("neon", &neon{arm64})
	for arch, f := range map[string]*file{"amd64": amd64, "arm64": arm64} {
		tables, err := format.Source(f.tables())
		if err != nil {
			panic(err) // The generator has written bad Go.
		}
		write("convert/generated_"+arch+".s", f.assembly())
		write("convert/generated_"+arch+".go", tables)
	}
}

// isDirect picks the pairs that get a kernel. The others go by way of i32, f32 or f64.
func isDirect(to, from kind) bool {
	one := func(k kind) bool { return to == k || from == k }
	narrow, wide := min(to.size, from.size), max(to.size, from.size)
	switch {
	case to == from:
		return false
	case !to.float && !from.float:
		return wide <= 2 || narrow >= 4 || one(i32) && wide == 4
	case one(f64):
		return narrow >= 4
	}
	return one(f32) && wide == 4 && !one(u32)
}

func (f *file) level(name string, m machine) {
	var table strings.Builder
	printf := func(format string, args ...any) { fmt.Fprintf(&table, format, args...) }
	kernel := func(what string, s signature, to, from kind, lane int, step func()) string {
		step()
		return f.finish(name+what, s, 2*m.vectorSize()/lane, to.size, from.size)
	}

	printf("{\nname: %q, block: block,\ndirect: [numKinds][numKinds]kernel{\n", name)
	for _, to := range append(kinds, oddF32, oddF64) {
		var entries []string
		for _, from := range kinds {
			if to == oddF32 && from == f64 || to == oddF64 && (from == i64 || from == u64) || !to.odd && isDirect(to, from) {
				lane := laneOf(to, from)
				entries = append(entries, from.name+": "+kernel(from.title()+"To"+to.title(), converts, to, from, lane, func() { convert(m, to, from, lane) }))
			}
		}
		printf("%s: {%s},\n", to.name, strings.Join(entries, ", "))
	}

	printf("},\nscale: [2][numKinds]scaleKernel{\n")
	for i, sources := range [][]kind{{u8, i16, u16, i24, f32}, {f64}} {
		arithmetic := []kind{f32, f64}[i]
		printf("{")
		for _, from := range sources {
			printf("%s: %s, ", from.name, kernel("Scale"+from.title(), scales, arithmetic, from, arithmetic.size, func() {
				loadAsFloats(m, from, arithmetic.size)
				m.scale(arithmetic.size)
				m.storeFloats(arithmetic, arithmetic.size)
			}))
		}
		printf("},\n")
	}

	printf("},\nscan: [...]scanKernel{")
	for _, k := range []kind{u8, u16, u24, u32, u64} {
		lane := laneOf(k, k)
		printf("%d: %s, ", k.size, kernel("Scan"+k.title(), scans, kind{}, k, lane, func() {
			m.loadIntegers(k, lane)
			f.after = m.scan(lane)
		}))
	}
	printf("},\nswapTriples: %s,\n},\n", kernel("SwapTriples", converts, u24, u24, 4, m.swapTriples))
	f.levels = append(f.levels, table.String())
}

// laneOf returns the narrowest lane that both kinds fit.
func laneOf(to, from kind) int {
	switch wide := max(to.size, from.size); {
	case wide == 8:
		return 8
	case wide > 2 || to.float || from.float:
		return 4
	}
	return 2
}

func convert(m machine, to, from kind, lane int) {
	switch {
	case to == oddF32:
		m.loadFloats(from, lane)
		for r := range 2 {
			sticky(m, r, m.constant(8, 1<<(53-14)-1))
		}
		m.storeFloats(f32, lane)
	case to == oddF64:
		m.loadIntegers(from, lane)
		for r := range 2 {
			stickyIfLarge(m, r, from.signed)
		}
		m.toFloats(from, lane)
		m.storeFloats(f64, lane)
	case to.float:
		loadAsFloats(m, from, lane)
		m.storeFloats(to, lane)
	case from.float:
		m.loadFloats(from, lane)
		m.storeIntegers(to, m.toIntegers(to, lane), lane)
	default:
		m.loadIntegers(from, lane)
		m.storeIntegers(to, from, lane)
	}
}

func loadAsFloats(m machine, from kind, lane int) {
	if from.float {
		m.loadFloats(from, lane)
		return
	}
	m.loadIntegers(from, lane)
	m.toFloats(from, lane)
}

// sticky clears the bits of a low mask in r, and sets the next one if any of them was set.
func sticky(m machine, r, mask int) {
	const t = 2
	m.operate(and, t, r, mask)
	m.operate(add, t, t, mask)
	m.operate(or, r, r, t)
	m.operate(andNot, r, r, mask)
}

// stickyIfLarge drops 11 bits of the integers that have more than 53.
func stickyIfLarge(m machine, r int, signed bool) {
	const mask = 3
	if signed {
		m.operate(add, mask, r, m.constant(8, 1<<53))
		m.shiftRight(mask, mask, 54)
	} else {
		m.shiftRight(mask, r, 53)
	}
	// The negative of a small number that is not 0 has all its top bits set.
	m.operate(subtract, mask, m.constant(8, 0), mask)
	m.shiftRight(mask, mask, 53)
	sticky(m, r, mask)
}
