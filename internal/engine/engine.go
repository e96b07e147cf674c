// Package engine runs Problems in host memory. A move starts on a method that needs no preparing.
// As it proves hot, choose gives it prebuilt kernels with tables, then generated code, and then the
// fastest of some variants.
//
// Invariant of every use of unsafe here: the caller has proved that each byte which a Problem or a
// plan names lies in live, pointer-free memory, and that the two sides do not overlap unless the
// Problem says so. Go code forms pointers only to such bytes.
package engine

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

var (
	current    atomic.Pointer[environment]
	configured sync.Once
)

func active() *environment {
	if env := current.Load(); env != nil {
		return env
	}
	configured.Do(func() { Use(readConfig()) })
	return current.Load()
}

// Use makes the moves that warm up from now on follow a Config.
func Use(cfg Config) {
	current.Store(&environment{Config: cfg, solver: new(shapes)})
}

// InUse returns the Config, which comes from the environment until Use is called.
func InUse() Config { return active().Config }

// Kernels returns the prebuilt kernels in use, but for those that compute.
func Kernels() kernel.Level { return kernel.Level{Level: active().CPU.Kernels} }

// Arithmetic returns those, which a move that converts or reduces must bring. Any other may bring nil.
func Arithmetic() *kernel.Arithmetic {
	env := active()
	if env.arithmetic.Load() == nil {
		env.arithmetic.Store(kernel.ArithmeticOf(env.CPU.Kernels))
	}
	return env.arithmetic.Load()
}

// setLevel takes a Problem that is a part of a job which writes size bytes, or all of it.
func (c *call) setLevel(p *nest.Problem, size int) {
	own := nest.Turns(p.Axes) * p.ItemSize(nest.Dst)
	size = max(size, own)
	if size > min(leastFirstLevel/4, c.LargeFrom) {
		turn := footprint(p, nest.Dst) + footprint(p, nest.Src)
		c.level = c.levelOf(size, turn*int64(p.Axes[0].Count)*int64(size/own))
	}
}

// Run does a Problem, which it may change. If that is a piece of a larger job, size is the bytes which
// all of that writes.
func Run(p *nest.Problem, at Operands, size int, a *kernel.Arithmetic) {
	c := active().newCall(a)
	if p.Has(nest.Converts) {
		p.DropConversion()
	}
	if c.inOneCall(p, at) {
		return
	}
	p.Normalise()
	c.setLevel(p, size)
	c.solveOnce(p, at)
}

// SiteOf returns that of a Problem which has run and recurs. It leaves p in the form that the Site has.
func SiteOf(p *nest.Problem, a *kernel.Arithmetic) *Site {
	p.Normalise()
	c := active().newCall(a)
	s, _ := c.solver.(*shapes).find(&c, p, true)
	return s
}

// Fits reports whether the destination of a conversion can hold every value. It may change p.
func Fits(p *nest.Problem, at Operands, a *kernel.Arithmetic) bool {
	p.OnlyCheck()
	p.Normalise()
	at.Dst = at.Src
	var misfit bool
	c := active().newCall(a)
	c.misfit = mem.OnStack(&misfit)
	c.solveOnce(p, at)
	return !misfit
}

// Run does count turns, of a job that has total. columns has the addresses of a Problem's columns, or is nil.
func (s *Site) Run(at Operands, count, total int, columns []unsafe.Pointer) {
	c := active().newCall(s.arithmetic)
	c.list, c.level = (*int32)(mem.Start(columns)), c.levelOf(total*s.size, int64(total)*s.footprint)
	s.run(&c, at, 0, count)
}

// Fits is Run for the Site of a Problem that Checks, and reports whether the destination can hold every value.
func (s *Site) Fits(at Operands, count int) bool {
	var misfit bool
	c := active().newCall(s.arithmetic)
	c.misfit, at.Dst = mem.OnStack(&misfit), at.Src
	s.run(&c, at, 0, count)
	return !misfit
}

// A Shortcut is the one call that does a settled Site for some count: of Code if it is Generated, and
// otherwise of Run. C can make the first too.
type Shortcut struct {
	Code      jit.Call
	Generated bool

	call  call
	run   runFunc
	count int
}

// Run takes any Shortcut.
func (s *Shortcut) Run(at Operands) { s.run(&s.call, at, 0, s.count) }

// Shortcut fills one in, and reports whether there is one yet.
func (s *Site) Shortcut(into *Shortcut, count int) bool {
	c := active().newCall(s.arithmetic)
	c.level = c.levelOf(count*s.size, int64(count)*s.footprint)
	return s.shortcut(into, &c, count)
}

func (s *Site) shortcut(into *Shortcut, c *call, count int) bool {
	now := s.states[c.level].Load()
	if now == nil || now.stage != settled {
		return false
	}
	r := now.forCount(count)
	if r.grain > 0 && count > r.grain {
		return false
	}
	*into = Shortcut{call: *c, run: r.run, count: count, Generated: r.code != nil}
	if r.straight {
		count = 1
	}
	if r.code != nil {
		into.Code = r.code.With(count, c.list)
	}
	return true
}

// CopyPastCaches is copy for long slices of one length that lie apart, if dst will not be read soon.
func CopyPastCaches(dst, src []byte) {
	c := active().newCall(nil)
	if c.level = large; len(src) > 0 {
		c.moveBlock(kernel.Block{Size: len(src)}, mem.Start(dst[:len(src)]), mem.Start(src))
	}
}
