package layout

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestResiduesMatchBigIntegers(t *testing.T) {
	prime := new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 127), big.NewInt(1))
	toBig := func(r residue) *big.Int {
		n := new(big.Int).SetUint64(r.hi)
		return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(r.lo))
	}
	values := []residue{{0, 0}, {0, 1}, {0, math.MaxUint64}, {1, 0}, {1 << 62, 0}, {math.MaxInt64, 0}, {math.MaxInt64, math.MaxUint64 - 1}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		values = append(values, residue{random.Uint64() >> 1, random.Uint64()})
	}
	for _, a := range values {
		for _, b := range values {
			sum, product := new(big.Int).Add(toBig(a), toBig(b)), new(big.Int).Mul(toBig(a), toBig(b))
			if toBig(a.plus(b)).Cmp(sum.Mod(sum, prime)) != 0 || toBig(a.times(b)).Cmp(product.Mod(product, prime)) != 0 {
				t.Fatalf("%x and %x: got the sum %x and the product %x", a, b, a.plus(b), a.times(b))
			}
		}
	}
}
