package amd64

import "math/bits"

// A form is a vector instruction, in its VEX encoding, its EVEX encoding, or both.
type form struct {
	prefix, table, opcode uint8
	flags                 flags
}

// The implied prefixes and the opcode tables.
const (
	none, p66, pF3, pF2 = 0, 1, 2, 3
	t0F, t0F38, t0F3A   = 1, 2, 3
)

type flags uint8

const (
	onlyEVEX flags = 1 << iota
	w1             // W is set
	evexW1         // W is set in the EVEX encoding
	oneLane        // the memory operand has 16 bytes at every width
)

// In AVX-512 some of these have other names: vmovdqu32, vbroadcasti32x4, vinserti32x4, vpord.
var (
	vmovdLoad, vmovdStore        = form{p66, t0F, 0x6e, 0}, form{p66, t0F, 0x7e, 0}
	vmovqLoad, vmovqStore        = form{pF3, t0F, 0x7e, 0}, form{p66, t0F, 0xd6, 0}
	vmovdquLoad, vmovdquStore    = form{pF3, t0F, 0x6f, 0}, form{pF3, t0F, 0x7f, 0}
	vmovdqu8Load, vmovdqu8Store  = form{pF2, t0F, 0x6f, onlyEVEX}, form{pF2, t0F, 0x7f, onlyEVEX}
	vpbroadcastd, vpbroadcastq   = form{p66, t0F38, 0x58, 0}, form{p66, t0F38, 0x59, 0}
	vbroadcasti128, vinserti128  = form{p66, t0F38, 0x5a, oneLane}, form{p66, t0F3A, 0x38, oneLane}
	vpinsrb, vpinsrw             = form{p66, t0F3A, 0x20, 0}, form{p66, t0F, 0xc4, 0}
	vpextrb, vpextrw             = form{p66, t0F3A, 0x14, 0}, form{p66, t0F3A, 0x15, 0}
	vpblendd, vpshufb            = form{p66, t0F3A, 0x02, 0}, form{p66, t0F38, 0x00, 0}
	vpor, vpminub                = form{p66, t0F, 0xeb, 0}, form{p66, t0F, 0xda, 0}
	vpermb, vpermw, vpermd       = form{p66, t0F38, 0x8d, onlyEVEX}, form{p66, t0F38, 0x8d, onlyEVEX | w1}, form{p66, t0F38, 0x36, 0}
	vpermt2b, vpermt2w, vpermt2d = form{p66, t0F38, 0x7d, onlyEVEX}, form{p66, t0F38, 0x7d, onlyEVEX | w1}, form{p66, t0F38, 0x7e, onlyEVEX}
	vpand, vpxor                 = form{p66, t0F, 0xdb, 0}, form{p66, t0F, 0xef, 0}
	vpshiftd, vcvtdq2ps          = form{p66, t0F, 0x72, 0}, form{none, t0F, 0x5b, 0}
	vcvtdq2pd, vcvtps2pd         = form{pF3, t0F, 0xe6, 0}, form{none, t0F, 0x5a, 0}
	kmovq                        = form{none, t0F, 0x90, w1}
)

// The rest of the opcode of vpshiftd, for a shift to the right without and with the sign.
const opSRL, opSRA = 2, 4

// A masking names a mask register, or 0 for none, and says whether the bytes that it leaves
// out become zero.
type masking struct {
	k     uint8
	zeros bool
}

// vector encodes f on vectors of width bytes, with EVEX only where it must. second is the
// register of the vvvv field, which is 0 for an instruction that has none.
func (e *encoder) vector(f form, width int, reg, second uint8, o operand, m masking) {
	length := uint8(bits.Len(uint(max(width, 16) / 32)))
	x, b := o.extensions()
	var w uint8
	if f.flags&w1 != 0 {
		w = 1
	}
	rxb := ^(reg>>3&1<<2 | x<<1 | b) << 5
	vvvv := ^second & 15 << 3
	scale := 1
	switch {
	case f.flags&onlyEVEX != 0 || width == 64 || m.k != 0 || reg|second|o.reg >= 16:
		if f.flags&evexW1 != 0 {
			w = 1
		}
		last := length<<5 | ^second>>4&1<<3 | m.k
		if m.zeros {
			last |= 0x80
		}
		e.bytes(0x62, rxb|^reg&16|f.table, w<<7|vvvv|4|f.prefix, last)
		if scale = width; f.flags&oneLane != 0 {
			scale = 16
		}
	case f.table == t0F && w|x|b == 0:
		e.bytes(0xc5, rxb&0x80|vvvv|length<<2|f.prefix)
	default:
		e.bytes(0xc4, rxb|f.table, w<<7|vvvv|length<<2|f.prefix)
	}
	e.bytes(f.opcode)
	e.modRM(reg, o, scale)
}
