// Package enginetest lets tests run moves at every CPU level, and in every stage.
package enginetest

import (
	"os"

	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/setting"
)

// A Setting is a way to run moves.
type Setting struct {
	CPU engine.CPU
	JIT setting.JIT
	// Prepared skips the methods that need no preparing, where there are others.
	Prepared bool
	// Varied has Vary pick among the variants that trials would try.
	Varied bool
}

func (s Setting) String() string {
	switch {
	case s.Prepared:
		return s.CPU.Name + "-prepared"
	case s.Varied:
		return s.CPU.Name + "-varied"
	}
	return s.CPU.Name + "-" + string(s.JIT)
}

var usual = engine.InUse()

// Settings lists, for each level that this CPU can run, one setting for each stage that a move
// goes through. DDT_CPU narrows it to that level.
func Settings() []Setting {
	cpus := engine.CPUs()
	if os.Getenv("DDT_CPU") != "" {
		cpus = []engine.CPU{usual.CPU}
	}
	var all []Setting
	for i, cpu := range cpus {
		// Levels that differ only in their generated code share the other stages.
		if i+1 == len(cpus) || cpus[i+1].Kernels != cpu.Kernels {
			all = append(all, Setting{CPU: cpu, JIT: setting.On}, Setting{CPU: cpu, JIT: setting.Off, Prepared: true})
		}
		if cpu.ISA != jit.NoISA && i+1 == len(cpus) {
			all = append(all, Setting{CPU: cpu, JIT: setting.Eager, Varied: true})
		}
		if cpu.ISA != jit.NoISA {
			all = append(all, Setting{CPU: cpu, JIT: setting.Eager})
		}
	}
	return all
}

// Best returns the setting for a mode at the best level.
func Best(mode setting.JIT) Setting { return Setting{CPU: usual.CPU, JIT: mode} }

// Apply makes the moves that warm up from now on follow s, until restore is called.
func (s Setting) Apply() (restore func()) {
	return Change(func(cfg *engine.Config) {
		*cfg = engine.NewConfig(s.CPU, s.JIT)
		if s.Prepared {
			cfg.PrepareAfter = 0
		}
		if s.Varied {
			cfg.TrialAfter = -1
		}
	})
}

// Change changes the Config in use, until restore is called.
func Change(change func(*engine.Config)) (restore func()) {
	before, after := engine.InUse(), engine.InUse()
	change(&after)
	engine.Use(after)
	return func() { engine.Use(before) }
}

// Vary picks a variant by a number, if the setting in use is Varied.
func Vary(pick int) {
	if all := engine.Variants(); engine.InUse().TrialAfter < 0 {
		Change(func(cfg *engine.Config) { cfg.First = all[pick%len(all)] })
	}
}

// SetLarge makes jobs large from a size on, until restore is called.
func SetLarge(size int) (restore func()) {
	return Change(func(cfg *engine.Config) { cfg.LargeFrom, cfg.NonTemporal = size, true })
}
