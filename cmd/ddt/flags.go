package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A list is a flag that may be repeated.
type list[T any] struct {
	values *[]T
	parse  func(string) (T, error)
}

func (l list[T]) Set(text string) error {
	value, err := l.parse(text)
	*l.values = append(*l.values, value)
	return err
}

func (list[T]) String() string { return "" }
func (list[T]) Type() string   { return listType }

// listType is what [refuseRepeats] knows a flag of several values by.
const listType = "list"

// A pairList is a flag of KEY=VALUE that may be repeated.
type pairList map[string]string

func (p pairList) Set(text string) error {
	key, value, ok := strings.Cut(text, "=")
	if !ok || key == "" {
		return errors.New("it must be KEY=VALUE")
	}
	if _, ok := p[key]; ok {
		return fmt.Errorf("%q is given twice", key)
	}
	p[key] = value
	return nil
}

func (pairList) String() string { return "" }
func (pairList) Type() string   { return listType }

// A byteSize is a flag such as 5GB or 1.5 GiB.
type byteSize int64

var byteSizeSyntax = regexp.MustCompile(`^[\s\pZ]*(\d*\.?\d+)[\s\pZ]*(?:([kmgt])(i?))?b?[\s\pZ]*$`)

func (s *byteSize) Set(text string) error {
	match := byteSizeSyntax.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	if match == nil {
		return errors.New("it must be a size such as 5GB, 1.5GiB or 500MB")
	}
	size, _ := new(big.Rat).SetString(match[1]) // it is a decimal number
	step := big.NewRat(1000, 1)
	if match[3] != "" {
		step.SetInt64(1024)
	}
	if unit := match[2]; unit != "" {
		for range 1 + strings.Index("kmgt", unit) {
			size.Mul(size, step)
		}
	}
	whole := new(big.Int).Quo(size.Num(), size.Denom())
	if !whole.IsInt64() || whole.Sign() == 0 {
		return errors.New("it is out of range")
	}
	*s = byteSize(whole.Int64())
	return nil
}

func (s *byteSize) String() string { return strconv.FormatInt(int64(*s), 10) }
func (s *byteSize) Type() string   { return "size" }

// A magnitude is a flag of a finite number that is not negative.
type magnitude float64

func (m *magnitude) Set(text string) error {
	x, err := strconv.ParseFloat(strings.TrimSpace(strings.ReplaceAll(text, "−", "-")), 64)
	if err != nil || !(0 <= x && x <= math.MaxFloat64) {
		return errors.New("it must be a finite number, 0 or more, such as 0.01 or 1e-3")
	}
	*m = magnitude(x)
	return nil
}

func (m *magnitude) String() string { return strconv.FormatFloat(float64(*m), 'g', -1, 64) }
func (m *magnitude) Type() string   { return "X" }
