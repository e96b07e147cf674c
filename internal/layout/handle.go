package layout

// A Handle is what the public Type embeds. It has no exported field or method, so
// it adds nothing to the API, yet Of lets the module's packages reach through it.
type Handle struct{ t Type }

func (h *Handle) unwrap() *Type { return &h.t }

// Of returns the description behind a public Type, which may be nil.
func Of[T any, P interface {
	*T
	unwrap() *Type
}](public P) *Type {
	if public == nil {
		return nil
	}
	return public.unwrap()
}
