package format

import (
	"fmt"
	"strings"
	"sync"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
)

// A Catalog lists the arrays of a file or a model. It is safe for concurrent use.
type Catalog struct {
	Name     string // for messages
	Format   Format
	Names    []string // distinct, in the order of the data; a .npy file has the one name ""
	Metadata map[string]string
	// Disputed has the keys of Metadata on which shards disagree, with where they do.
	Disputed map[string]string
	// Open makes the Member for Names[i].
	Open func(i int) Member
	// Drain, if it is not nil, reads through a pipe to see that it is whole.
	Drain func() error

	mutex  sync.Mutex
	index  map[string]int
	opened map[int]Member // so that a checksum is verified once
}

// Label returns how messages name an array of an archive.
func Label(file, name string) string { return fmt.Sprintf("%s[%.100q]", file, name) }

// Member returns the array with a name. The empty name is also that of the only array.
func (c *Catalog) Member(name string) Member {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i, err := c.find(name)
	if err != nil {
		return Failed(err)
	}
	m, ok := c.opened[i]
	if !ok {
		m = c.Open(i)
		c.opened[i] = m
	}
	return m
}

// Repeated returns a name that occurs twice, for a Driver whose format does not rule that out.
func (c *Catalog) Repeated() (name string, found bool) {
	c.index, c.opened = make(map[string]int, len(c.Names)), map[int]Member{}
	for i, name := range c.Names {
		c.index[name] = i
		if len(c.index) == i {
			return name, true
		}
	}
	return "", false
}

func (c *Catalog) find(name string) (int, error) {
	if c.index == nil {
		c.Repeated()
	}
	i, ok := c.index[name]
	if !ok && name != ".npy" {
		i, ok = c.index[strings.TrimSuffix(name, ".npy")] // as NumPy allows
	}
	switch {
	case ok || name == "" && len(c.Names) == 1:
		return i, nil
	case len(c.Names) == 0:
		return 0, errs.Markf(ddt.ErrInvalid, "%s: it is %s with no arrays in it", c.Name, c.Format)
	case name == "":
		return 0, errs.Markf(ddt.ErrInvalid, "%s is %s of %d arrays; choose one by its name: %s",
			c.Name, c.Format, len(c.Names), ListNames(c.Names))
	case !c.Format.IsArchive():
		return 0, errs.Markf(ddt.ErrInvalid, "%s has no array %q: it is %s, whose array has no name", c.Name, name, c.Format)
	}
	return 0, errs.Markf(ddt.ErrInvalid, "%s has no array %q, only %s", c.Name, name, ListNames(c.Names))
}

// MaxListed is how many names a message lists.
const MaxListed = 8

// ListNames quotes the first few names of arrays.
func ListNames(names []string) string {
	var list []string
	for _, name := range names[:min(len(names), MaxListed)] {
		list = append(list, fmt.Sprintf("%.100q", name))
	}
	if len(names) > MaxListed {
		list = append(list, fmt.Sprintf("and %d more, which ddt show lists", len(names)-MaxListed))
	}
	return strings.Join(list, ", ")
}

// Plural gives a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
