package ddt

import (
	"crypto/rand"
	"math/big"
	"math/bits"
	"sync"

	"github.com/ddt/ddt/internal/plan"
)

// A signature is a sequence of elements as a polynomial, evaluated at a secret
// random point modulo a prime. Two that differ, of under 2^64 elements, get the
// same value with a chance below 2^-63, whoever chose them. The zero signature
// is the empty sequence.
type signature struct {
	value *big.Int
	shift *big.Int // the point to the power of the length
}

var (
	signaturePrime = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 127), big.NewInt(1))
	signaturePoint = sync.OnceValue(func() *big.Int {
		var random [32]byte
		_, _ = rand.Read(random[:]) // It never fails.
		point := new(big.Int).SetBytes(random[:])
		return point.Mod(point, signaturePrime)
	})
)

func (a signature) then(b signature) signature {
	if a.value == nil {
		return b
	}
	value, shift := new(big.Int).Mul(a.value, b.shift), new(big.Int).Mul(a.shift, b.shift)
	return signature{value.Mod(value.Add(value, b.value), signaturePrime), shift.Mod(shift, signaturePrime)}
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

func (t *Type) elementSignature() signature {
	return *cached(&t.signature, func() *signature {
		element := func(e plan.Elem) signature { return signature{big.NewInt(int64(e)), signaturePoint()} }
		s := fold(t, map[*Type]signature{}, element, signature.thenRepeated)
		return &s
	})
}

// SameElements reports whether countA instances of a and countB of b are the same
// sequence of elements, wherever those lie: MPI's rule for matching a send with
// a receive. It expands neither. It is false on error.
func SameElements(a *Type, countA int, b *Type, countB int) bool {
	if a.checkCount(countA) != nil || b.checkCount(countB) != nil ||
		countA*a.m.elements != countB*b.m.elements || countA*a.m.size != countB*b.m.size {
		return false
	}
	if countA*a.m.size == 0 || a == b {
		return true
	}
	if _, uniform := a.m.elems.only(); uniform || a.m.elems != b.m.elems {
		return a.m.elems == b.m.elems
	}
	// Powers of two words that have one length are equal if the words commute.
	x, y := a.elementSignature(), b.elementSignature()
	return x.then(y).value.Cmp(y.then(x).value) == 0
}
