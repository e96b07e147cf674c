package nest

import (
	"fmt"
	"strings"
)

// A Func is the Go form of a function that [Source.Add] writes. It runs its nest
// repeats times. memory begins at displacement 0.
type Func func(stream, memory *byte, tables []int32, repeats int)

// An Action is what a C loop does with each block.
type Action struct {
	ToMemory bool   // the stream is the source, not the target
	SumOf    string // a C type, to add the source to the target instead of copying
}

// A Source is a C file of loop nests.
type Source struct {
	text  strings.Builder
	funcs int
}

const prelude = `#include <stdint.h>
#include <string.h>

#define SWAP(bits, dst, src, n) \
	for (long k = 0; k < (n); k += bits / 8) { \
		uint##bits##_t v; \
		memcpy(&v, (src) + k, sizeof v); \
		v = __builtin_bswap##bits(v); \
		memcpy((dst) + k, &v, sizeof v); \
	}

#define SUM(type, dst, src, n) \
	for (long k = 0; k < (long)((n) / sizeof(type)); k++) \
		((type *)(dst))[k] += ((const type *)(src))[k];

/* The barrier keeps the compiler from merging the repeats. */
#define REPEAT(name) \
	void name(char *s, char *m, const int32_t *t, long repeats) { \
		while (repeats--) { \
			name##_once(s, m, t); \
			__asm__ volatile("" ::: "memory"); \
		} \
	}
`

// String returns the C text.
func (s *Source) String() string { return prelude + s.text.String() }

// Add writes a [Func] that does action on n. It returns the function's name, and
// the index tables to pass to it. Those stay out of the text, as they would in a
// program, so that the compiler knows every count but no index.
func (s *Source) Add(n Nest, action Action) (name string, tables []int32) {
	name = fmt.Sprint("nest", s.funcs)
	s.funcs++
	w := writer{text: &s.text, action: action}
	w.line("")
	w.open("__attribute__((noinline)) static void %s_once(char *restrict s, char *restrict m, const int32_t *restrict t)", name)
	w.nest(&n, "m")
	w.close()
	w.line("REPEAT(%s)", name)
	return name, w.tables
}

type writer struct {
	text   *strings.Builder
	action Action
	tables []int32
	depth  int
}

func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(w.text, strings.Repeat("\t", w.depth)+format+"\n", args...)
}

func (w *writer) open(format string, args ...any) {
	w.line(format+" {", args...)
	w.depth++
}

func (w *writer) close() {
	w.depth--
	w.line("}")
}

// loop opens a for loop, and returns its variable.
func (w *writer) loop(count any) string {
	i := fmt.Sprint("i", w.depth)
	w.open("for (long %[1]s = 0; %[1]s < %[2]v; %[1]s++)", i, count)
	return i
}

// entry stores list as a table, and returns the expression for its entry i.
func (w *writer) entry(list []int, i string) string {
	start := len(w.tables)
	for _, v := range list {
		w.tables = append(w.tables, int32(v))
	}
	return fmt.Sprintf("(long)t[%d + %s]", start, i)
}

// nest writes n, whose origin is the C expression at.
func (w *writer) nest(n *Nest, at string) {
	if n.offset != 0 {
		at = fmt.Sprintf("%s + %d", at, n.offset)
	}
	switch n.kind {
	case block:
		w.block(at, fmt.Sprint(n.count), n.swap)
	case loop:
		w.repeat(n, at, n.count)
	case index:
		i := w.loop(len(n.offsets))
		w.nest(n.body, at+" + "+w.entry(n.offsets, i))
		w.close()
	case ragged:
		i := w.loop(len(n.offsets))
		at += " + " + w.entry(n.offsets, i)
		if n.body.fills(n.stride) {
			length := w.entry(scaled(append([]int(nil), n.counts...), n.stride), i)
			w.block(fmt.Sprintf("%s + %d", at, n.body.offset), length, n.body.swap)
		} else {
			w.repeat(n, at, w.entry(n.counts, i))
		}
		w.close()
	case sequence:
		for i := range n.parts {
			w.nest(&n.parts[i], at)
		}
	}
}

func (w *writer) repeat(n *Nest, at string, count any) {
	i := w.loop(count)
	w.nest(n.body, fmt.Sprintf("%s + %s * %d", at, i, n.stride))
	w.close()
}

func (w *writer) block(at, length string, swap int) {
	dst, src := "s", at
	if w.action.ToMemory {
		dst, src = src, dst
	}
	switch {
	case w.action.SumOf != "":
		w.line("SUM(%s, %s, %s, %s)", w.action.SumOf, dst, src, length)
	case swap > 0:
		w.line("SWAP(%d, %s, %s, %s)", 8*swap, dst, src, length)
	default:
		w.line("memcpy(%s, %s, %s);", dst, src, length)
	}
	w.line("s += %s;", length)
}
