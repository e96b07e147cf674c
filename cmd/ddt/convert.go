package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
)

const convertHelp = `Values keep their dtype and byte order, unless --as converts them. They are then
rounded to the nearest, also to integers, and one that is out of range is an error.
Raw data may also be bfloat16, int24 or an 8-bit float such as float8_e4m3fn.`

// A converter holds the flags that change values.
type converter struct {
	as      string
	scaling ddt.Conversion
	given   func(flag string) bool
}

func (c *converter) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	c.given = flags.Changed
	flags.StringVar(&c.as, "as", "", "convert to this `dtype`, such as float32 or '>i2', or to the byte order native, little or big")
	flags.Var(realList{&c.scaling.Scale}, "scale", "multiply each value by this, such as 0.5 or 1/32768; several are one for each position of the last axis")
	flags.Var(realList{&c.scaling.Offset}, "shift", "add this after --scale")
	flags.BoolVar(&c.scaling.Saturate, "saturate", false, "clamp a value that is out of range, which is otherwise an error")
}

// namesDType reports whether --as gives more than a byte order.
func (c *converter) namesDType() bool { return c.given("as") && !dtype.IsByteOrder(c.as) }

// target returns the dtype that items of a dtype are to have.
func (c *converter) target(from *dtype.DType) (*dtype.DType, error) {
	if !c.given("as") {
		return from, nil
	}
	to, err := from.Becoming(c.as)
	return to, format.WithName("--as", err)
}

// A realList is a flag of numbers or fractions between commas.
type realList struct{ values *[]float64 }

func (l realList) Set(text string) error {
	*l.values = nil
	for entry := range strings.SplitSeq(strings.ReplaceAll(text, "−", "-"), ",") {
		above, below, isFraction := strings.Cut(entry, "/")
		if !isFraction {
			below = "1"
		}
		x, err := strconv.ParseFloat(strings.TrimSpace(above), 64)
		y, errBelow := strconv.ParseFloat(strings.TrimSpace(below), 64)
		if errors.Join(err, errBelow) != nil || math.IsNaN(x/y) || math.IsInf(x/y, 0) {
			return fmt.Errorf("%q is not a finite number", entry)
		}
		*l.values = append(*l.values, x/y)
	}
	return nil
}

func (l realList) String() string { return strings.Trim(fmt.Sprint(*l.values), "[]") }
func (l realList) Type() string   { return "X" }
