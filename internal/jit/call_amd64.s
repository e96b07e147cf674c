//go:build !purego

#include "go_asm.h"
#include "textflag.h"

TEXT ·call(SB), NOSPLIT|NOFRAME, $0-40
	MOVQ k+0(FP), AX
	MOVQ dst+8(FP), DI
	MOVQ src+16(FP), SI
	MOVQ count+24(FP), DX
	MOVQ list+32(FP), R8
	MOVQ Kernel_constants(AX), CX
	MOVQ Kernel_entry(AX), AX
	JMP  AX
