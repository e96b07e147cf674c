package layout

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/ddt/ddt/internal/elem"
)

// A signature is a sequence of elements as a polynomial, evaluated at a secret
// random point modulo a prime. Two that differ, of under 2^64 elements, get the
// same value with a chance below 2^-63, whoever chose them. The zero signature
// is the empty sequence.
type signature struct {
	value residue
	shift residue // the point to the power of the length
}

// The runtime seeds this generator, ChaCha8, from the system's entropy.
var signaturePoint = sync.OnceValue(func() residue { return residue{rand.Uint64() >> 1, rand.Uint64()}.plus(residue{}) })

func (a signature) then(b signature) signature {
	if a == (signature{}) {
		return b
	}
	return signature{a.value.times(b.shift).plus(b.value), a.shift.times(b.shift)}
}

func (a signature) thenRepeated(count int, b signature) signature {
	for range bits.Len(uint(count)) - 1 {
		if count&1 == 1 {
			a = a.then(b)
		}
		b, count = b.then(b), count>>1
	}
	return a.then(b)
}

func (t *Type) signature() signature {
	return *Cached(&t.derive().signature, func() *signature {
		element := func(e elem.Elem) signature { return signature{residue{0, uint64(e)}, signaturePoint()} }
		s := fold(t, map[*Type]signature{}, element, signature.thenRepeated)
		return &s
	})
}

// SameElements reports whether countA instances of a and countB of b are the same
// sequence of elements. It expands neither, and is false on error.
func SameElements(a *Type, countA int, b *Type, countB int) bool {
	if a.CheckCount(countA) != nil || b.CheckCount(countB) != nil ||
		countA*a.m.elements != countB*b.m.elements || countA*a.m.size != countB*b.m.size {
		return false
	}
	if countA*a.m.size == 0 || a == b {
		return true
	}
	if _, uniform := a.m.elems.Only(); uniform || a.m.elems != b.m.elems {
		return a.m.elems == b.m.elems
	}
	// Powers of two words that have one length are equal if the words commute.
	x, y := a.signature(), b.signature()
	return x.then(y).value == y.then(x).value
}

// A residue is a number below the prime 2^127 - 1. This much arithmetic keeps
// math/big out of every user's program.
type residue struct{ hi, lo uint64 }

// plus takes numbers up to the prime itself.
func (a residue) plus(b residue) residue {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi := a.hi + b.hi + carry
	// 2^127 is 1 modulo the prime, so the top bit goes back in at the bottom.
	lo, carry = bits.Add64(lo, hi>>63, 0)
	if hi = hi&math.MaxInt64 + carry; hi == math.MaxInt64 && lo == math.MaxUint64 {
		return residue{}
	}
	return residue{hi, lo}
}

func (a residue) times(b residue) residue {
	w1, w0 := bits.Mul64(a.lo, b.lo)
	w3, w2 := bits.Mul64(a.hi, b.hi)
	for _, cross := range [...][2]uint64{{a.lo, b.hi}, {a.hi, b.lo}} {
		hi, lo := bits.Mul64(cross[0], cross[1])
		var carry uint64
		w1, carry = bits.Add64(w1, lo, 0)
		w2, carry = bits.Add64(w2, hi, carry)
		w3 += carry
	}
	return residue{w1 & math.MaxInt64, w0}.plus(residue{w3<<1 | w2>>63, w2<<1 | w1>>63})
}
