package ddt

import (
	"github.com/ddt/ddt/internal/inspect"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
)

func init() {
	inspect.Plan = func(t inspect.Type, count int, flavor inspect.Flavor) (plan.Plan, error) {
		p, _, err := inspectPlan(t, count, flavor)
		return p, err
	}
	inspect.Explain = explain
}

func inspectPlan(some inspect.Type, count int, flavor inspect.Flavor) (p plan.Plan, numNodes int, err error) {
	t, _ := some.(*Type)
	if err := t.checkCount(count); err != nil {
		return plan.Plan{}, 0, err
	}
	l := newLowering(Encoding(flavor).recode)
	switch {
	case flavor == inspect.Bytes:
		l.recode = asBytes
	case flavor == inspect.Typed:
		l.recode = asTyped
	case flavor < 0 || int(flavor) >= numEncodings:
		return plan.Plan{}, 0, errorf(ErrInvalid, "there is no encoding %d", flavor)
	}
	p = l.instances(count, t)
	return p, l.NumNodes(), nil
}

func explain(t inspect.Type, count int, encoding inspect.Flavor) (string, error) {
	p, numNodes, err := inspectPlan(t, count, encoding)
	if err != nil {
		return "", err
	}
	scale := kernel.Ordinary
	if p.Root != nil {
		scale = kernel.ScaleOf(p.Root.Size)
	}
	pack := kernel.Compile(kernel.Pack, kernel.Replace, scale, numNodes, p.Root)
	unpack := kernel.Compile(kernel.Unpack, kernel.Replace, scale, numNodes, p.Root)
	// A node without a kernel of its own hands each item to its children.
	reached := map[*plan.Node]bool{p.Root: true}
	return p.Dump(func(n *plan.Node) string {
		packs, unpacks := pack.Name(n), unpack.Name(n)
		if !reached[n] {
			return ""
		}
		if packs == "" || unpacks == "" {
			reached[n.Child] = true
			for _, child := range n.Children {
				reached[child] = true
			}
		}
		switch {
		case packs == unpacks:
			return packs
		case unpacks == "":
			return "pack: " + packs
		case packs == "":
			return "unpack: " + unpacks
		}
		return "pack: " + packs + "; unpack: " + unpacks
	}), nil
}
