package file

// storesPerReport keeps reports coming while a tile of small segments is
// written, and still makes them cheap beside the calls that they count.
const storesPerReport = 64

// A progress reports the stream bytes of a tile as they reach the destination.
// The zero progress reports nothing.
type progress struct {
	report         func(n int)
	done, reported int
	stores         int
}

// add counts one call, or one batch in a mapping.
func (p *progress) add(n int) {
	p.done += n
	if p.stores++; p.stores%storesPerReport == 0 {
		p.flush()
	}
}

func (p *progress) flush() {
	if p.report != nil && p.done > p.reported {
		p.report(p.done - p.reported)
		p.reported = p.done
	}
}

// restart begins the tile again. What has been reported is not reported twice.
func (p *progress) restart() { p.done = 0 }

func (p *progress) finish() {
	p.flush()
	p.done, p.reported = 0, 0
}
