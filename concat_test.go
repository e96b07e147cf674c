package ddt

import "testing"

func TestParallelOfAConcatOverridesItsParts(t *testing.T) {
	must := func(v View, err error) View {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	part := func() View { return must(Bind(make([]int32, 2), Int32, 2)) }
	joined := must(Concat(part().Parallel(4), part()))
	if got := joined.form.threads; got != 4 {
		t.Errorf("a Concat has %d threads, want its parts' greatest, 4", got)
	}
	for _, want := range []int{1, 2, 8} {
		whole := joined.Parallel(want)
		first := must(whole.Slice(0, 8))
		for name, v := range map[string]View{
			"As":                 whole.As(BigEndian),
			"As of one part":     first.As(BigEndian),
			"Concat":             must(Concat(whole, part())),
			"Concat of one part": must(Concat(first)),
		} {
			if got := v.form.threads; got != want {
				t.Errorf("%s after Parallel(%d) has %d threads", name, want, got)
			}
		}
	}
}
