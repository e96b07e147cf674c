package number

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

var (
	floats = []Format{Float16, BFloat16, Float32, Float64, X87, Quad}
	all    = append([]Format{Int(1), Int(2), Int(3), Uint(3), Int(4), Int(8), Uint(1), Uint(2), Uint(4), Uint(8)}, floats...)
)

// inOrder turns the bytes of a number from big-endian to stored order, or back.
func inOrder(f Format, b []byte) []byte {
	b = slices.Clone(b)
	if f == X87 || f != Quad && !cpu.IsBigEndian {
		slices.Reverse(b)
	}
	return b
}

func power(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

// storedBits is the width of the field below the exponent.
func storedBits(f Format) int {
	if f == X87 {
		return 64
	}
	return int(f.precision) - 1
}

// exact reads a number by the definition of its format. A NaN is nil.
func exact(f Format, b []byte) *big.Float {
	word := new(big.Int).SetBytes(inOrder(f, b))
	x := new(big.Float).SetPrec(128)
	if f.IsInteger() {
		if f.IsSigned() && word.Bit(8*len(b)-1) == 1 {
			word.Sub(word, power(8*len(b)))
		}
		return x.SetInt(word)
	}
	top, mantissa := new(big.Int).DivMod(word, power(storedBits(f)), new(big.Int))
	biased, fractionBits := int(top.Int64())&f.allOnes(), int(f.precision)-1
	if f != X87 && biased > 0 {
		mantissa.SetBit(mantissa, fractionBits, 1)
	}
	switch {
	case biased < f.allOnes():
		x.SetMantExp(x.SetInt(mantissa), max(biased, 1)-f.Bias()-fractionBits)
	case mantissa.SetBit(mantissa, fractionBits, 0).Sign() == 0:
		x.SetInf(false)
	default:
		return nil
	}
	if top.Bit(int(f.exponentBits)) == 1 {
		x.Neg(x)
	}
	return x
}

// nearest rounds x to a format, and reports whether it fits.
func nearest(f Format, x *big.Float) (*big.Float, bool) {
	if x == nil || x.IsInf() {
		return x, !f.IsInteger()
	}
	quantum := 0
	if !f.IsInteger() {
		quantum = max(x.MantExp(nil)-1, 1-f.Bias()) - int(f.precision) + 1
	}
	// Adding a large power of two pushes the bits below the quantum out.
	const room = 200
	y := new(big.Float).Abs(x)
	if y.MantExp(nil) < quantum+room {
		large := new(big.Float).SetMantExp(big.NewFloat(1), quantum+room)
		y = new(big.Float).SetPrec(room+1).Add(y, large)
		y.Sub(y, large)
	}
	order := y.Cmp(new(big.Float).SetMantExp(big.NewFloat(1), f.magnitudeBits()))
	fits := order < 0
	switch {
	case !f.IsInteger() && !fits:
		y.SetInf(false)
	case f.IsInteger() && y.Sign() == 0:
		return y, true
	case f.IsInteger() && x.Signbit():
		fits = f.IsSigned() && order <= 0
	}
	if x.Signbit() {
		y.Neg(y)
	}
	return y, fits
}

func same(a, b *big.Float) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Cmp(b) == 0 && a.Signbit() == b.Signbit()
}

// draw favours long runs of like bits, which make ties and carries, and the
// exponents at which some format ends.
func draw(r *rand.Rand, f Format) []byte {
	word, width := new(big.Int), 8*f.Size()
	if !f.IsInteger() {
		width = storedBits(f)
	}
	bit, change := uint(r.IntN(2)), []int{2, 12, 60}[r.IntN(3)]
	for i := range width {
		if r.IntN(change) == 0 {
			bit ^= 1
		}
		word.SetBit(word, i, bit)
	}
	if !f.IsInteger() {
		edges := []int{0, 0, 7, 15, 31, 63, 127, 1023, 16383, -14, -24, -126, -133, -149, -1022, -1074, -16382, r.IntN(140) - 70}
		biased := min(max(edges[r.IntN(len(edges))]+r.IntN(5)-2+f.Bias(), 0), f.allOnes())
		if f == X87 {
			word.SetBit(word, 63, uint(min(biased, 1)))
		}
		word.Or(word, new(big.Int).Lsh(big.NewInt(int64(r.IntN(2)<<f.exponentBits|biased)), uint(width)))
	}
	return inOrder(f, word.FillBytes(make([]byte, f.Size())))
}

func checkStore(t *testing.T, f Format, v Value, x *big.Float, operands ...any) {
	t.Helper()
	got := make([]byte, f.Size())
	fits := f.Store(got, v)
	want, wantFits := nearest(f, x)
	if fits != wantFits || (fits || !f.IsInteger()) && !same(exact(f, got), want) {
		t.Fatalf("%x in %v: got %x (fits: %v), want %x (%v)", operands, f, got, fits, want, wantFits)
	}
}

func TestStoreRoundsAsMathBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, from := range all {
		for _, to := range all {
			if from == Quad && to == Quad {
				continue
			}
			alwaysFit := true
			for range 500 {
				b := draw(r, from)
				checkStore(t, to, from.Load(b), exact(from, b), b)
				alwaysFit = alwaysFit && to.Store(make([]byte, 16), from.Load(b))
			}
			if to.Holds(from) && !alwaysFit {
				t.Errorf("%v is said to hold all of %v", to, from)
			}
		}
	}
}

func TestArithmeticRoundsAsMathBig(t *testing.T) {
	// apply gives nil where math/big refuses to make a NaN.
	apply := func(op func(z, x, y *big.Float) *big.Float, x, y *big.Float) *big.Float {
		defer func() { _ = recover() }()
		if x == nil || y == nil {
			return nil
		}
		return op(new(big.Float).SetPrec(1<<16), x, y)
	}
	r := rand.New(rand.NewPCG(3, 4))
	for _, f := range []Format{Float16, BFloat16, Float64, X87} {
		for range 10_000 {
			a, b := draw(r, f), draw(r, f)
			x, y := exact(f, a), exact(f, b)
			checkStore(t, f, Add(f.Load(a), f.Load(b)), apply((*big.Float).Add, x, y), "+", a, b)
			checkStore(t, f, Mul(f.Load(a), f.Load(b)), apply((*big.Float).Mul, x, y), "*", a, b)
			if x != nil && y != nil && Compare(f.Load(a), f.Load(b)) != x.Cmp(y) {
				t.Fatalf("%x and %x compare wrongly", a, b)
			}
		}
	}
}

func TestSpecialValuesFollowGo(t *testing.T) {
	specials := []float64{math.NaN(), math.Inf(-1), -1.5, math.Copysign(0, -1), 0, 1.5, 3, math.Inf(1)}
	for _, x := range specials {
		for _, y := range specials {
			a, b := ValueOf(x), ValueOf(y)
			got, want := fmt.Sprint([]string{Min(a, b).Text(), Max(a, b).Text(), Add(a, b).Text(), Mul(a, b).Text()}), fmt.Sprint([]float64{min(x, y), max(x, y), x + y, x * y})
			if got != want {
				t.Errorf("%v and %v: got %s, want %s", x, y, got, want)
			}
		}
	}
}

func TestShortWaysMatchStore(t *testing.T) {
	got, want := make([]byte, 8), make([]byte, 8)
	for _, f := range []Format{Float16, BFloat16} {
		for w := range 1 << 16 {
			binary.NativeEndian.PutUint16(want, uint16(w))
			Float64.Store(want, f.Load(want))
			x := f.Widen(uint16(w))
			if binary.NativeEndian.PutUint64(got, math.Float64bits(x)); !bytes.Equal(got, want) {
				t.Fatalf("widening %#x: got %x, want %x", w, got, want)
			}
			tie := (x + f.Widen(uint16(w+1))) / 2
			for _, y := range []float64{x, tie, math.Nextafter(tie, 0), math.Nextafter(tie, 2*tie), 2 * x} {
				if f.Store(want, ValueOf(y)); f.Narrow(y) != binary.NativeEndian.Uint16(want) {
					t.Fatalf("narrowing %x: got %#x, want %x", y, f.Narrow(y), want[:2])
				}
			}
		}
	}
}
