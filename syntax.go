package ddt

// A param is a kind of argument.
type param uint8

const (
	paramInt param = iota
	paramList
	paramDistributions
	paramOrder
	paramName
	paramType
	paramTypeList // in brackets
	paramFields   // the rest of the arguments
)

// A constructor ties a name and its parameters to a function. Text and binary
// descriptions are both read and written by this one table.
type constructor struct {
	name   string
	params []param
	usage  string
	build  func(c *Contents) *Type
}

// constructors is indexed by the codes of the binary format: only append to it.
var constructors = [...]constructor{
	{"contiguous", []param{paramInt, paramType}, "count, type",
		func(c *Contents) *Type { return Contiguous(c.Ints[0], c.Types[0]) }},
	{"vector", []param{paramInt, paramInt, paramInt, paramType}, "count, blocklen, stride, type",
		func(c *Contents) *Type { return Vector(c.Ints[0], c.Ints[1], c.Ints[2], c.Types[0]) }},
	{"hvector", []param{paramInt, paramInt, paramInt, paramType}, "count, blocklen, byte stride, type",
		func(c *Contents) *Type { return HVector(c.Ints[0], c.Ints[1], c.Ints[2], c.Types[0]) }},
	{"indexed", []param{paramList, paramList, paramType}, "[blocklens], [displacements], type",
		func(c *Contents) *Type { return Indexed(c.Lists[0], c.Lists[1], c.Types[0]) }},
	{"hindexed", []param{paramList, paramList, paramType}, "[blocklens], [byte displacements], type",
		func(c *Contents) *Type { return HIndexed(c.Lists[0], c.Lists[1], c.Types[0]) }},
	{"indexed_block", []param{paramInt, paramList, paramType}, "blocklen, [displacements], type",
		func(c *Contents) *Type { return IndexedBlock(c.Ints[0], c.Lists[0], c.Types[0]) }},
	{"hindexed_block", []param{paramInt, paramList, paramType}, "blocklen, [byte displacements], type",
		func(c *Contents) *Type { return HIndexedBlock(c.Ints[0], c.Lists[0], c.Types[0]) }},
	{"struct", []param{paramList, paramList, paramTypeList}, "[blocklens], [byte displacements], [types]",
		func(c *Contents) *Type { return Struct(c.Lists[0], c.Lists[1], c.Types) }},
	{"subarray", []param{paramList, paramList, paramList, paramOrder, paramType}, "[sizes], [subsizes], [starts], order, type",
		func(c *Contents) *Type { return Subarray(c.Lists[0], c.Lists[1], c.Lists[2], c.Order, c.Types[0]) }},
	{"strided", []param{paramList, paramList, paramType}, "[shape], [byte strides], type",
		func(c *Contents) *Type { return Strided(c.Lists[0], c.Lists[1], c.Types[0]) }},
	{"darray", []param{paramInt, paramInt, paramList, paramDistributions, paramList, paramList, paramOrder, paramType},
		"processes, rank, [sizes], [distributions], [blocklens], [grid], order, type",
		func(c *Contents) *Type {
			return Darray(c.Ints[0], c.Ints[1], c.Lists[0], c.Distributions, c.Lists[1], c.Lists[2], c.Order, c.Types[0])
		}},
	{"resized", []param{paramInt, paramInt, paramType}, "lb, extent, type",
		func(c *Contents) *Type { return Resized(c.Ints[0], c.Ints[1], c.Types[0]) }},
	{"dup", []param{paramType}, "type",
		func(c *Contents) *Type { return Dup(c.Types[0]) }},
	{"named", []param{paramName, paramType}, `"name", type`,
		func(c *Contents) *Type { return Named(c.Name, c.Types[0]) }},
	{"record", []param{paramFields}, "type, ...",
		func(c *Contents) *Type { return Record(c.Types...) }},
	{"packed_record", []param{paramFields}, "type, ...",
		func(c *Contents) *Type { return PackedRecord(c.Types...) }},
	{"value_index", []param{paramType, paramType}, "value type, index type",
		func(c *Contents) *Type { return ValueIndex(c.Types[0], c.Types[1]) }},
}

// constructorCode returns the index of a name in constructors, or -1.
func constructorCode(name string) int {
	for code := range constructors {
		if constructors[code].name == name {
			return code
		}
	}
	return -1
}

// shift takes the first entry off a list of arguments.
func shift[T any](list *[]T) T {
	first := (*list)[0]
	*list = (*list)[1:]
	return first
}

// derivedTypes returns the Types below and including t that are not elements,
// each once and after its members, and how often each is a member.
func (t *Type) derivedTypes() (order []*Type, uses map[*Type]int) {
	uses = map[*Type]int{}
	var visit func(*Type)
	visit = func(t *Type) {
		if t.isElement() {
			return
		}
		if uses[t]++; uses[t] == 1 {
			for _, member := range t.made.Types {
				visit(member)
			}
			order = append(order, t)
		}
	}
	visit(t)
	return order, uses
}
