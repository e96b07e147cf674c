package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ddt/ddt"
)

// arrange puts the command first, then its flags, and then its operands behind
// "--". So a flag may stand even before the command, and an index such as
// "-1, :" is not taken for a flag.
func arrange(root *cobra.Command, args []string) []string {
	var flags, operands []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case !isFlag(arg):
			operands = append(operands, arg)
		case !takesValue(root, arg):
			flags = append(flags, arg)
		case i+1 == len(args):
			return args // cobra reports the missing value
		default:
			flags, i = append(flags, arg, args[i+1]), i+1
		}
	}
	for _, cmd := range root.Commands() {
		if len(operands) > 0 && cmd.Name() == operands[0] {
			return slices.Concat(operands[:1], flags, []string{"--"}, operands[1:])
		}
	}
	return args
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' && (arg[1] < '0' || arg[1] > '9') }

func takesValue(root *cobra.Command, arg string) bool {
	return slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool {
		flag := cmd.Flags().Lookup(strings.TrimPrefix(arg, "--"))
		if len(arg) == len("-o") {
			flag = cmd.Flags().ShorthandLookup(arg[1:])
		}
		return flag != nil && flag.NoOptDefVal == ""
	})
}

// operandsOfUse accepts as many operands as the command's usage line names. One in
// brackets may be left out.
func operandsOfUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	switch {
	case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
		return fmt.Errorf("%s is missing; usage: ddt %s", names[len(args)], cmd.Use)
	case len(args) > len(names):
		return fmt.Errorf("%d arguments are too many; usage: ddt %s, with quotes around any that holds a space", len(args), cmd.Use)
	}
	return nil
}

// needs accepts the operands of a command that begins with IN or IN..., and wants some flags.
func needs(flags ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("IN is missing; usage: ddt %s", cmd.Use)
		case len(args) > 1 && !strings.Contains(cmd.Use, "IN..."):
			return fmt.Errorf("%d arguments are too many; usage: ddt %s, with quotes around a GLOB", len(args), cmd.Use)
		}
		for _, flag := range flags {
			if !cmd.Flags().Changed(flag) {
				return fmt.Errorf("%s is missing; usage: ddt %s", strings.Replace("--"+flag, "--output", "-o OUT", 1), cmd.Use)
			}
		}
		return nil
	}
}

// refuseRepeats makes it an error to give twice a flag that takes one value. Otherwise
// the last would win in silence.
func refuseRepeats(cmd *cobra.Command) {
	var repeated error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() != listType && flag.NoOptDefVal == "" {
			flag.Value = &single{flag.Value, flag, &repeated}
		}
	})
	// Set itself cannot fail, since completion parses the flags twice.
	cmd.PreRunE = func(*cobra.Command, []string) error { return repeated }
}

// A single is the value of a flag that notes when it is set again.
type single struct {
	pflag.Value
	flag     *pflag.Flag
	repeated *error
}

func (s *single) Set(text string) error {
	if s.flag.Changed {
		*s.repeated = fmt.Errorf("--%s takes one value, and is given more than once", s.flag.Name)
	}
	return s.Value.Set(text)
}

// A choice is a flag whose value is one of a few words, in any letter case.
type choice[T any] struct {
	value *T
	word  string
	words map[string]T
}

func (c *choice[T]) Set(word string) error {
	value, ok := c.words[strings.ToLower(word)]
	if !ok {
		return fmt.Errorf("choose from %s", strings.Join(c.list(), ", "))
	}
	*c.value, c.word = value, word
	return nil
}

func (c *choice[T]) list() []string { return slices.Sorted(maps.Keys(c.words)) }
func (c *choice[T]) String() string { return c.word }
func (c *choice[T]) Type() string   { return "word" }

func addChoice[T any](cmd *cobra.Command, value *T, name string, words map[string]T, usage string) {
	c := &choice[T]{value: value, words: words}
	cmd.Flags().Var(c, name, usage)
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.list(), cobra.ShellCompDirectiveNoFileComp))
}

func addEncoding(cmd *cobra.Command, encoding *ddt.Encoding) {
	addChoice(cmd, encoding, "encoding", map[string]ddt.Encoding{
		"native": ddt.Native, "external32": ddt.External32,
		"little": ddt.LittleEndian, "little-endian": ddt.LittleEndian,
		"big": ddt.BigEndian, "big-endian": ddt.BigEndian,
	}, "`form` of the packed side only: native (the default), little, big or external32")
}

// A number is a flag that counts something. Unlike pflag's integers it reads 010
// as ten, and refuses a negative value.
type number[T int | int64] struct{ value *T }

func (n number[T]) Set(text string) error {
	digits, base := strings.ReplaceAll(strings.ToLower(text), "_", ""), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	value, err := strconv.ParseInt(digits, base, 64)
	switch {
	case errors.Is(err, strconv.ErrRange) || int64(T(value)) != value:
		return errors.New("it is out of range")
	case err != nil || value < 0:
		return errors.New("it must be a whole number, 0 or more")
	}
	*n.value = T(value)
	return nil
}

func (n number[T]) String() string { return fmt.Sprint(*n.value) }
func (n number[T]) Type() string   { return "N" }

func addCount(cmd *cobra.Command, count *int) {
	*count = 1
	cmd.Flags().Var(number[int]{count}, "count", "number of instances of TYPE, one extent apart")
}

// A countOrAll is a number of instances, or as many as fit.
type countOrAll struct {
	n   int
	all bool
}

func (c *countOrAll) Set(text string) error {
	if c.all = strings.EqualFold(text, "all"); c.all {
		return nil
	}
	if err := (number[int]{&c.n}).Set(text); err != nil {
		return fmt.Errorf(`%w, or "all"`, err)
	}
	return nil
}

func (c *countOrAll) String() string { return strconv.Itoa(c.n) }
func (c *countOrAll) Type() string   { return "N|all" }
