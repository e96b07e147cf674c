package amd64

import (
	"math/bits"

	"github.com/ddt/ddt/internal/jit/step"
)

// arithmetic holds the instructions by operator, class, and size of 1, 2, 4 and 8 bytes.
// Signed integers stand for the unsigned ones where the bits are the same.
var arithmetic = [step.Maximum + 1][3][4]form{
	step.Sum: {
		step.Signed: {{p66, t0F, 0xfc, 0}, {p66, t0F, 0xfd, 0}, {p66, t0F, 0xfe, 0}, {p66, t0F, 0xd4, evexW1}},
		step.Float:  {2: {none, t0F, 0x58, 0}, {p66, t0F, 0x58, evexW1}},
	},
	step.Product: {
		step.Signed: {1: {p66, t0F, 0xd5, 0}, {p66, t0F38, 0x40, 0}},
		step.Float:  {2: {none, t0F, 0x59, 0}, {p66, t0F, 0x59, evexW1}},
	},
	step.Minimum: {
		step.Signed:   {{p66, t0F38, 0x38, 0}, {p66, t0F, 0xea, 0}, {p66, t0F38, 0x39, 0}, {p66, t0F38, 0x39, onlyEVEX | w1}},
		step.Unsigned: {vpminub, {p66, t0F38, 0x3a, 0}, {p66, t0F38, 0x3b, 0}, {p66, t0F38, 0x3b, onlyEVEX | w1}},
		step.Float:    {2: {none, t0F, 0x5d, 0}, {p66, t0F, 0x5d, evexW1}},
	},
	step.Maximum: {
		step.Signed:   {{p66, t0F38, 0x3c, 0}, {p66, t0F, 0xee, 0}, {p66, t0F38, 0x3d, 0}, {p66, t0F38, 0x3d, onlyEVEX | w1}},
		step.Unsigned: {{p66, t0F, 0xde, 0}, {p66, t0F38, 0x3e, 0}, {p66, t0F38, 0x3f, 0}, {p66, t0F38, 0x3f, onlyEVEX | w1}},
	},
}

// formOf returns the zero form if there is none. The maximum of floats is built on their minimum.
func formOf(r step.Reduction) form {
	switch {
	case r.Operator >= step.BitAnd:
		return [...]form{vpand, vpor, vpxor}[r.Operator-step.BitAnd]
	case r.Class == step.Unsigned && r.Operator <= step.Product:
		r.Class = step.Signed
	case r.Class == step.Float && r.Operator == step.Maximum:
		r.Operator = step.Minimum
	}
	return arithmetic[r.Operator][r.Class][bits.TrailingZeros8(r.Size)]
}

// Reduces reports whether there are instructions for r.
func Reduces(r step.Reduction, avx512 bool) bool {
	f := formOf(r)
	return f != form{} && (avx512 || f.flags&onlyEVEX == 0)
}

func (g *generator) combine(s *step.Step) {
	r, f := s.Reduction, formOf(s.Reduction)
	op := func(f form, into, a, b uint8) { g.vector(f, int(s.Width), into, a, register(b), masking{}) }
	if r.Class != step.Float || r.Operator <= step.Product {
		op(f, s.Out, s.Out, s.In)
		return
	}
	// These are the steps of Go's compiler, so a NaN and -0 come out with the same bits.
	var signs uint8
	if r.Operator == step.Maximum {
		signs = g.table(s)
		op(vpxor, s.Out, s.Out, signs)
		op(vpxor, s.In, s.In, signs)
	}
	op(f, vectorScratch, s.Out, s.In)
	op(f, s.Out, vectorScratch, s.Out)
	op(vpor, s.Out, s.Out, vectorScratch)
	if r.Operator == step.Maximum {
		op(vpxor, s.Out, s.Out, signs)
	}
}
