// Package convert generates the vector kernels of internal/kernel/convert and internal/kernel/reduce.
//
// Every kernel is one loop, which loads two vectors of lanes, works on them and stores them.
// An element brings one load step and one store step, in terms of a machine. Each machine
// writes its instructions as text, with registers assigned by hand.
package convert

import (
	"fmt"
	"slices"
	"strings"
)

// Generate gives write the assembly and the Go tables of each architecture.
func Generate(write func(name string, text []byte)) {
	generate := func(name string, level func(*file, machine), imports ...string) {
		amd64, arm64 := newFile(amd64Macros), newFile(arm64Macros)
		add := func(f *file, name string, m machine) {
			f.level = name
			f.printf("{\n")
			level(f, m)
			f.printf("},\n")
		}
		add(amd64, "avx2", &x86{amd64, 32, "SI"})
		// Reductions wait for memory, and hot ones get generated code, so wider vectors would gain little.
		if name != "reduce" {
			add(amd64, "avx512", &x86{amd64, 64, "SI"})
		}
		add(arm64, "neon", &neon{arm64, "R1"})
		for arch, f := range map[string]*file{"amd64": amd64, "arm64": arm64} {
			write(name+"/generated_"+arch+".s", f.assembly())
			write(name+"/generated_"+arch+".go", f.tables(name, imports...))
		}
	}
	generate("convert", (*file).conversions, "elem", "number")
	generate("reduce", (*file).reductions, "elem")
}

// isDirect picks the pairs that get a kernel. The others go by way of i32, f32 or f64.
func isDirect(to, from kind) bool {
	one := func(k kind) bool { return to == k || from == k }
	narrow, wide := min(to.size, from.size), max(to.size, from.size)
	switch {
	case to == from:
		return false
	case to == oddF32:
		return from == f64
	case to == oddF64:
		return from == i64 || from == u64
	case !to.float && !from.float:
		return wide <= 2 || narrow >= 4 || one(i32) && wide == 4
	case one(f64):
		return narrow >= 4
	}
	return one(f32) && wide == 4 && !one(u32) || areTensors(to, from)
}

// isScaled picks the pairs that get a kernel with a scale and an offset. The others go by way of
// the arithmetic's format.
func isScaled(to, from kind) bool {
	return to == f32 && slices.Contains([]kind{i8, u8, i16, u16, i24, f16, bf16, e4m3fn, e5m2, f32}, from) ||
		from == f32 && slices.Contains([]kind{i8, u8, i16, f16, bf16, e4m3fn}, to) ||
		to == f64 && from == f64 || areTensors(to, from)
}

// areTensors picks the pairs of small elements between which models and their inputs are converted.
func areTensors(to, from kind) bool {
	return (to == f16 || to == bf16) && slices.Contains([]kind{i8, u8, f16, bf16, e4m3fn, e5m2}, from) ||
		(to == e4m3fn || to == e5m2) && from == bf16
}

// conversions writes the kernels of a level, and the fields of its table.
func (f *file) conversions(m machine) {
	finish := func(name string, s signature, to, from kind, lane int) string {
		return f.finish(name, s, 2*m.vectorSize()/lane, to.size, from.size)
	}
	table := func(field, kernel string, has func(to, from kind) bool, write func(to, from kind) string) {
		f.printf("%s: [numKinds][numKinds]%s{\n", field, kernel)
		for _, to := range append(kinds, oddF32, oddF64) {
			var entries []string
			for _, from := range kinds {
				if has(to, from) {
					entries = append(entries, fmt.Sprintf("%s: %s,\n", from.elem, write(to, from)))
				}
			}
			if entries != nil {
				f.printf("%s: {\n%s},\n", to.elem, strings.Join(entries, ""))
			}
		}
		f.printf("},\n")
	}

	f.printf("name: %q,\nblock: %d,\n", f.level, m.vectorSize())
	table("direct", "kernel", isDirect, func(to, from kind) string {
		f.convert(m, to, from)
		return finish(from.title()+"To"+to.title(), converts, to, from, laneOf(to, from))
	})
	table("scaled", "scaleKernel", isScaled, func(to, from kind) string {
		lane := max(laneOf(to, from), 4)
		f.scale(m, to, from, lane)
		return finish("Scale"+from.title()+"To"+to.title(), scales, to, from, lane)
	})

	f.printf("scan: [...]scanKernel{")
	for _, k := range []kind{u8, u16, u24, u32, u64} {
		lane := laneOf(k, k)
		f.begin("scan_" + k.name)
		m.loadIntegers(k, lane)
		f.after = m.scan(lane)
		f.printf("%d: %s, ", k.size, finish("Scan"+k.title(), scans, kind{}, k, lane))
	}
	f.begin("swap_triples")
	m.swapTriples()
	f.printf("},\nswapTriples: %s,\n", finish("SwapTriples", converts, u24, u24, 4))
	f.extremes(m)
	f.printf("extremes: %s,\n", finish("Extremes", converts, kind{}, f64, 8))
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

// convert writes the steps of a kernel without arithmetic.
func (f *file) convert(m machine, to, from kind) {
	lane := laneOf(to, from)
	f.begin("load_" + from.name)
	switch {
	case to == oddF64:
		m.loadIntegers(from, lane)
		stickyIfLarge(m, from.signed)
		m.toFloats(from, lane)
		f.store(m, f64, lane)
		return
	case !to.float && !from.float:
		m.loadIntegers(from, lane)
		f.beginStore("store_" + to.name)
		m.storeIntegers(to, from, lane)
		return
	}
	load(m, from, lane)
	if to == oddF32 {
		sticky(m, 0, m.constant(8, 1<<(53-14)-1))
		sticky(m, 1, m.constant(8, 1<<(53-14)-1))
		to = f32
	}
	if to == bf16 && from.size == 1 {
		f.beginStore("store_exact_bf16") // A byte leaves nothing to round.
		m.splitHalves(2)
		m.storeHalves()
		return
	}
	if to == f32 && from == bf16 || to == bf16 && from == f32 {
		f.begin("quiet")
		both(m, addFloats, lane, m.constant(4, signBit)) // Adding -0 only makes a NaN quiet.
	}
	f.store(m, to, lane)
}

// scale writes the steps of a kernel with a scale and an offset.
func (f *file) scale(m machine, to, from kind, lane int) {
	f.begin("factors")
	m.factors(lane, 2*m.vectorSize()/lane)
	f.begin("load_" + from.name)
	load(m, from, lane)
	f.begin("scale")
	m.scale(lane)
	f.store(m, to, lane)
}

// extremes stores a vector of the greatest and one of the least 32-bit words, without their top bits.
func (f *file) extremes(m machine) {
	f.begin("extremes")
	m.loadIntegers(u64, 8)
	both(m, and, 4, m.constant(4, signBit-1))
	greatest, least := m.constant(4, 0), m.constant(4, signBit)
	for r := range 2 {
		m.operate(maxUnsigned, 4, greatest, greatest, r)
		m.operate(minUnsigned, 4, least, least, r)
	}
	f.afterLoop(func() {
		m.operate(or, 4, 0, greatest, greatest)
		m.operate(or, 4, 1, least, least)
		m.storeFloats(f32, 4)
	})
}
