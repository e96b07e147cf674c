package step

import (
	"fmt"
	"strings"
)

var opNames = [...]string{
	LoadWord: "load", ShiftWord: "shift", ReverseWord: "reverse", TestWord: "test", StoreWord: "store",
	Load: "load", Broadcast: "broadcast", Insert: "insert", Shuffle: "shuffle", Permute: "permute", PermutePair: "permute",
	Or: "or", Min: "min", Apply: "apply", ShiftBits: "shift",
	Combine: "combine", ToFloat: "float", ToDouble: "double", Multiply: "multiply", Add: "add",
	Store: "store", Prefetch: "prefetch", Advance: "advance", Repeat: "repeat", While: "while",
}

func (op Op) String() string { return opNames[op] }

func (a Address) String() string {
	side := [...]string{Dst: "dst", Src: "src"}[a.Side]
	if a.Column > 0 {
		side = fmt.Sprint("column", a.Column)
	}
	if a.Listed {
		side += fmt.Sprintf("+list[%d]", a.Entry)
	}
	return fmt.Sprintf("%s%+d", side, a.Disp)
}

// Dump returns the steps as text, one on each line.
func Dump(steps []Step) string {
	var text strings.Builder
	dump(&text, steps, "")
	return text.String()
}

func dump(text *strings.Builder, steps []Step, indent string) {
	for i := range steps {
		s := &steps[i]
		fmt.Fprintf(text, "%s%v %s", indent, s.Op, s.operands())
		if s.Mask != 0 {
			fmt.Fprintf(text, " mask %x", s.Mask)
		}
		if s.Table != nil {
			fmt.Fprintf(text, " table %x", s.Table[:s.Width])
		}
		if text.WriteByte('\n'); s.Loop != nil {
			dump(text, s.Body, indent+"  ")
		}
	}
}

func (s *Step) operands() string {
	out := fmt.Sprintf("v%d:%d", s.Out, s.Width)
	switch s.Op {
	case LoadWord:
		return fmt.Sprintf("word:%d = %v", s.Size, s.At)
	case StoreWord:
		return fmt.Sprintf("%v = word:%d", s.At, s.Size)
	case ShiftWord, ReverseWord, TestWord:
		return fmt.Sprintf("word:%d", s.Size)
	case Load:
		return fmt.Sprintf("%s = %v", out, s.At)
	case Broadcast:
		return fmt.Sprintf("%s = %v by %d", out, s.At, s.Size)
	case Insert:
		return fmt.Sprintf("%s[%d:%d] = %v", out, s.Slot, s.Slot+s.Size, s.At)
	case Shuffle:
		return fmt.Sprintf("%s = v%d", out, s.In)
	case Permute:
		return fmt.Sprintf("%s = v%d by %d", out, s.In, s.Size)
	case PermutePair:
		return fmt.Sprintf("%s = v%d, v%d by %d", out, s.Out, s.In, s.Size)
	case Or:
		return fmt.Sprintf("%s, v%d", out, s.In)
	case Min, Multiply, Add:
		return out
	case ToFloat, ToDouble:
		return fmt.Sprintf("%s of %s%d", out, classNames[s.Reduction.Class], 8*s.Size)
	case ShiftBits:
		return fmt.Sprintf("%s by %d bits", out, s.Size)
	case Combine, Apply:
		return fmt.Sprintf("%s, v%d by %v", out, s.In, s.Reduction)
	case Store:
		return fmt.Sprintf("%v = v%d:%d", s.At, s.In, s.Width)
	case Prefetch:
		return s.At.String()
	case Advance:
		if s.Columns != nil {
			return fmt.Sprintf("dst%+d src%+d columns+%v", s.Dst, s.Src, s.Columns)
		}
		return fmt.Sprintf("dst%+d src%+d list%+d", s.Dst, s.Src, s.Count)
	case Repeat:
		return fmt.Sprint(s.Count, " times")
	default:
		return fmt.Sprintf("%d left, take %d", s.Need, s.Count)
	}
}
