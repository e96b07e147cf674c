//go:build unix && !purego

#include "textflag.h"

// No cache has lines shorter than 16 bytes, so that step misses none.
TEXT ·syncInstructions(SB), NOSPLIT, $0-24
	MOVD code_base+0(FP), R0
	MOVD code_len+8(FP), R1
	ADD  R0, R1
	MOVD R0, R2

clean:
	DC   CVAU, R2
	ADD  $16, R2
	CMP  R1, R2
	BLO  clean
	DSB  $11 // ISH

invalidate:
	WORD $0xd50b7520 // IC IVAU, R0
	ADD  $16, R0
	CMP  R1, R0
	BLO  invalidate
	DSB  $11
	ISB  $15
	RET
