package number

// The 8-bit floats have one NaN for each sign at most, and it is quiet.

func (f Format) decodeByte(b byte) Value {
	negative, magnitude := b >= 0x80, uint64(b&0x7f)
	switch {
	case f.specials == powersOfTwo && b < 0xff:
		return scaled(false, 0, 1, int(b)-f.Bias())
	case f.specials == powersOfTwo:
		return quietNaN
	case f.specials == ieee && magnitude == f.infinity():
		return Value{class: infinite, negative: negative}
	case magnitude > f.Largest() || f.specials == unsignedZero && b == 0x80:
		// The fraction becomes the payload, as it does where a CPU widens the bits.
		return Value{class: nan, negative: negative, hi: quietNaN.hi | magnitude<<(65-f.precision)>>1}
	}
	fractionBits := int(f.precision) - 1
	biased := max(int(magnitude>>fractionBits), 1)
	return scaled(negative, 0, magnitude-uint64(biased-1)<<fractionBits, biased-f.Bias()-fractionBits)
}

func (f Format) storeByte(b []byte, sign byte, v Value) (fits bool) {
	if f.specials == powersOfTwo {
		b[0], fits = f.encodePower(v)
		return fits
	}
	// The pattern after the largest is an infinity, or else the NaN.
	largest := int(f.Largest())
	magnitude := largest + 1
	switch {
	case v.class == zero:
		magnitude = 0
	case v.class == finite:
		biased := max(v.exp+f.Bias(), 1)
		mantissa, _ := v.rounded(int(f.precision) - (biased - v.exp - f.Bias()))
		magnitude = min((biased-1)<<(f.precision-1)+int(mantissa), largest+1)
	case v.class == nan && f.specials == ieee:
		magnitude |= 1 << (f.precision - 2)
	}
	if magnitude == 0 && f.specials == unsignedZero {
		sign = 0
	}
	b[0] = sign | byte(magnitude)
	return magnitude <= largest || v.class == nan || v.class == infinite && f.specials == ieee
}

// encodePower rounds a tie up. As in ml_dtypes and PyTorch, so does all that lies between
// the two least powers.
func (f Format) encodePower(v Value) (biased byte, fits bool) {
	if v.class != finite || v.negative {
		return 0xff, v.class == nan
	}
	exponent := v.exp + f.Bias()
	if fraction := v.hi << 1; fraction >= 1<<63 || exponent == 0 && fraction|v.lo != 0 {
		exponent++
	}
	return byte(min(max(exponent, 0), 0xff)), exponent < 0xff
}
