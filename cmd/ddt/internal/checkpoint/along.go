package checkpoint

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ddt/ddt/cmd/ddt/internal/quant"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/pyliteral"
)

// An Along says how the arrays that match a pattern are dealt out to parts.
type Along struct {
	glob Glob
	cut
}

// A cut is along an axis that consists of equal groups, each of which is cut on its own.
type cut struct{ axis, groups int }

// ParseAlong reads GLOB=AXIS or GLOB=AXIS/GROUPS.
func ParseAlong(text string) (Along, error) {
	equals := strings.LastIndex(text, "=")
	if equals < 0 {
		return Along{}, errors.New("it must be GLOB=AXIS or GLOB=AXIS/GROUPS")
	}
	axisText, groupsText, grouped := strings.Cut(strings.ReplaceAll(text[equals+1:], "−", "-"), "/")
	if !grouped {
		groupsText = "1"
	}
	axis, err := strconv.Atoi(strings.TrimSpace(axisText))
	if err != nil {
		return Along{}, fmt.Errorf("the axis %q is not a whole number", axisText)
	}
	groups, err := strconv.Atoi(strings.TrimSpace(groupsText))
	if err != nil || groups < 1 {
		return Along{}, fmt.Errorf("the groups %q are not a whole number, 1 or more", groupsText)
	}
	glob, err := ParseGlob(text[:equals])
	return Along{glob, cut{axis, groups}}, err
}

// cutsOf returns the cut of each array that a rule names, with its axis counted from the first.
func cutsOf(m Model, rules []Along) (map[string]cut, error) {
	cuts, names := map[string]cut{}, m.Names()
	for _, rule := range rules {
		if err := rule.glob.checkMatches("--along", names); err != nil {
			return nil, err
		}
		for _, t := range m.Tensors {
			if !rule.glob.Matches(t.Name) {
				continue
			}
			c, axes := rule.cut, len(t.Shape())
			if c.axis < -axes || c.axis >= axes {
				return nil, fmt.Errorf("%s has the shape %s, and so no axis %d for --along %q",
					t.Array.Name(), pyliteral.FormatTuple(t.Shape()), c.axis, rule.glob.text)
			}
			c.axis = (c.axis + axes) % axes
			if earlier, ok := cuts[t.Name]; ok && earlier != c {
				return nil, fmt.Errorf("%s matches two --along that disagree: %v, and %v for %q",
					t.Array.Name(), earlier, c, rule.glob.text)
			}
			cuts[t.Name] = c
		}
	}
	return cuts, nil
}

func (c cut) String() string {
	if c.groups == 1 {
		return fmt.Sprintf("axis %d", c.axis)
	}
	return fmt.Sprintf("axis %d in %d groups", c.axis, c.groups)
}

// pieceLength returns the length of one group's share in one of some equal parts of a.
func (c cut) pieceLength(a array.Array, parts int) (int, error) {
	n := a.Shape()[c.axis]
	if n%c.groups == 0 && n/c.groups%parts == 0 {
		return n / c.groups / parts, nil
	}
	var into []string
	if c.groups > 1 {
		into = append(into, fmt.Sprintf("%d groups", c.groups))
	}
	if parts > 1 {
		into = append(into, fmt.Sprintf("%d parts", parts))
	}
	return 0, fmt.Errorf("%s: axis %d has the length %d, which does not divide into %s",
		a.Name(), c.axis, n, strings.Join(into, " of "))
}

// piece returns the i-th run of a length along the axis.
func (c cut) piece(a array.Array, i, length int) array.Array {
	starts, sizes := make([]int, len(a.Shape())), slices.Clone(a.Shape())
	starts[c.axis], sizes[c.axis] = i*length, length
	return a.Window(starts, sizes)
}

// checkScales refuses cuts that give a part some codes of a quantised weight without just their
// scales. lengths has, for each array that is cut, its pieces' lengths in each part.
func checkScales(whole Model, cuts map[string]cut, lengths map[string][]int) error {
	weights := whole.weights()
	for _, t := range whole.Tensors {
		w := weights[t.Name]
		for _, scales := range w.Scales {
			if advice := scalesAdvice(w, scales, cuts, lengths); advice != "" {
				return fmt.Errorf("%.200q is quantised, and --along would part it from its scales in %.200q; %s, "+
					"or first use ddt convert --dequantize", t.Name, scales.Name, advice)
			}
		}
	}
	return nil
}

// scalesAdvice says what it takes to keep a weight and its scales together, if they are not.
func scalesAdvice(w quant.Weight, scales quant.Part, cuts map[string]cut, lengths map[string][]int) string {
	c, isCut := cuts[w.Codes.Name]
	scalesCut, scalesAreCut := cuts[scales.Name]
	switch {
	case !isCut && !scalesAreCut:
		return ""
	case !isCut:
		return "name both or neither"
	case w.IsOneGroup(c.axis):
		return "choose an earlier axis"
	case c.axis >= len(scales.Shape()) || scales.Shape()[c.axis] == 1:
		// One scale serves the whole axis, so each part takes a copy.
		if scalesAreCut {
			return "leave the scales out of --along"
		}
		return ""
	case scalesCut != c:
		return fmt.Sprintf("name the scales too, with %v", c)
	}
	// The codes and their scales must be cut at the same share of a block, which is none.
	codes, count := w.Codes.Shape()[c.axis], scales.Shape()[c.axis]
	if block := w.Block(scales); block != nil {
		codes, count = block[c.axis], 1
	} else if codes == 0 || count == 0 || codes%count != 0 && count%codes != 0 {
		return "the size of its blocks is not known, so choose another axis"
	}
	for i, length := range lengths[w.Codes.Name] {
		isLast := c.groups == 1 && i == len(lengths[w.Codes.Name])-1 // its last block may be partial
		if !isLast && length*count != lengths[scales.Name][i]*codes {
			return fmt.Sprintf("a piece of %d is not whole blocks, so choose another number of parts", length)
		}
	}
	return ""
}
