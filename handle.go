package ddt

import (
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

// Invariant of unsafe in this file: a Type is a struct around a layout.Type and nothing
// else, so a pointer to one is a pointer to the other.

// Embedding these under unexported names adds nothing to the API.
type (
	description = layout.Handle
	stream      = move.Handle
)

// typeOf keeps identity: one description is always the same *Type.
func typeOf(t *layout.Type) *Type { return (*Type)(unsafe.Pointer(t)) }

func (t *Type) layout() *layout.Type { return (*layout.Type)(unsafe.Pointer(t)) }

// convertAll returns a new slice, or nil for an empty one.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func layoutsOf(types []*Type) []*layout.Type { return convertAll(types, (*Type).layout) }

func viewOf(s move.Stream) View { return View{stream: move.Wrap(s)} }

func viewOrError(s move.Stream, err error) (View, error) { return View{stream: move.Wrap(s)}, err }

func (v View) unwrap() move.Stream { return move.Unwrap(v.stream) }
