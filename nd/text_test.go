package nd_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/nd"
)

func TestString(t *testing.T) {
	type inner struct {
		a, _ [2]int8
		On   bool
	}
	for want, a := range map[string]fmt.Stringer{
		"[[ 3  7 11]\n [ 1  5  9]]":           nd.Of(count(12), 3, 4).Index(":, ::-2").Transpose(),
		"[[[0 1]]\n\n [[2 3]]]":               nd.Of(count(4), 2, 1, 2),
		"[   0    1    2 ...  998  999 1000]": nd.Of(count(1001), -1),
		"[7 7 7 ... 7 7 7]":                   nd.Of([]uint8{7}).Broadcast(math.MaxInt32),
		"[ 1.    0.25   nan -3.5 ]":           nd.Of([]float64{1, 0.25, math.NaN(), -3.5}, -1),
		"[1.+2.j]":                            nd.Of([]complex64{1 + 2i}, -1),
		"[ True False]":                       nd.Of([]bool{true, false}, -1),
		"2.0":                                 nd.Of([]float32{2}),
		"[1.  0.1]":                           nd.Of([]nd.Float16{0x3c00, 0x2e66}, -1),
		"[]":                                  nd.New[int](3, 0),
		"[[3 4]\n [1 2]]":                     nd.Of([][2]uint{{1, 2}, {3, 4}}, -1).Index("::-1"),
		"[(1, -2) (3, 40)]":                   nd.Of([]padded{{1, -2}, {3, 40}}, -1),
		"[([1, 2], [0, 0],  True)]":           nd.Of([]inner{{a: [2]int8{1, 2}, On: true}}, -1),
		"ddt: the zero Array has no memory":   nd.Array[int]{},
	} {
		check.Equal(t, "String", a.String(), want)
	}
	many := slices.Repeat([]int{2}, 25)
	check.Equal(t, "many axes", nd.Of([]int8{1}).Broadcast(many...).String(), fmt.Sprint("[...] of the shape ", many))
	check.Equal(t, "no bytes", nd.New[struct{}](2).String(), "[() ()]")
}

// floatByDefinition decodes a sign, an exponent and a fraction, as IEEE 754 does for finite numbers.
func floatByDefinition(bits, exponentBits, fractionBits int) float64 {
	exponent, fraction := bits>>fractionBits&(1<<exponentBits-1), bits&(1<<fractionBits-1)
	if exponent > 0 {
		fraction += 1 << fractionBits
	}
	x := math.Ldexp(float64(fraction), max(exponent, 1)-(1<<(exponentBits-1)-1)-fractionBits)
	return math.Copysign(x, float64(-(bits >> (exponentBits + fractionBits))))
}

type smallFloat interface {
	~uint8 | ~uint16
	Float32() float32
	String() string
}

func testEveryValue[F smallFloat](t *testing.T, exponentBits, fractionBits int, hasInfinity bool) {
	magnitudes, infinity := 1<<(exponentBits+fractionBits), (1<<exponentBits-1)<<fractionBits
	for bits := range 2 * magnitudes {
		want := floatByDefinition(bits, exponentBits, fractionBits)
		switch magnitude := bits % magnitudes; {
		case hasInfinity && magnitude == infinity:
			want = math.Copysign(math.Inf(1), want)
		case hasInfinity && magnitude > infinity || magnitude == magnitudes-1:
			want = math.NaN()
		}
		if got := F(bits); fmt.Sprint(got.Float32()) != fmt.Sprint(float32(want)) || got.String() != fmt.Sprint(float32(want)) {
			t.Fatalf("%T(%#x) is %v and prints as %v, want %v", got, bits, got.Float32(), got, want)
		}
	}
}

func TestEverySmallFloat(t *testing.T) {
	testEveryValue[nd.Float16](t, 5, 10, true)
	testEveryValue[nd.BFloat16](t, 8, 7, true)
	testEveryValue[nd.Float8E4M3FN](t, 4, 3, false)
	testEveryValue[nd.Float8E5M2](t, 5, 2, true)
}
