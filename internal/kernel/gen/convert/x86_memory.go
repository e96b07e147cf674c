package convert

// This file has the loads and stores of x86.

func (m *x86) loadBoth() {
	for r := range 2 {
		m.op("VMOVUPS", at(r*m.size, "DI"), m.v(r))
		m.op("VMOVUPS", at(r*m.size, "SI"), m.v(4+r))
	}
}

func (m *x86) fromDestination(write func()) {
	m.source = "DI"
	write()
	m.source = "SI"
}

// load fills both registers with an instruction that reads size bytes for each lane.
func (m *x86) load(mnemonic string, size, lane int) {
	for r := range 2 {
		m.op(mnemonic, at(r*m.size/lane*size, m.source), m.v(r))
	}
}

func (m *x86) store(registers int) {
	for r := range registers {
		m.op("VMOVUPS", m.v(r), at(r*m.size, "DI"))
	}
}

func (m *x86) loadIntegers(from kind, lane int) {
	switch {
	case from.size == lane:
		m.load("VMOVUPS", lane, lane)
	case from.size == 3:
		m.loadTriples(from.signed, false)
	case from.signed:
		m.load("VPMOVSX"+width(from.size)+width(lane), from.size, lane)
	default:
		m.load("VPMOVZX"+width(from.size)+width(lane), from.size, lane)
	}
}

// loadTriples reads the step's first and last vector, and so nothing outside it.
func (m *x86) loadTriples(signed, reversed bool) {
	for r := range 2 {
		twelveBytesEach := m.indices(4, func(i int) int { return r*m.size/16 + i/4*3 + i%4 })
		m.op("VPERMD", at(r*m.size/2, m.source), m.v(twelveBytesEach), m.v(r))
	}
	m.both("VPSHUFB", m.shuffle(spreadTriples(16, 0, reversed)))
	if signed {
		m.bothWith("VPSRAD", 8)
	} else {
		m.bothWith("VPSRLD", 8)
	}
}

// storeTriples writes three quarters of each register. The second covers the first's rest.
func (m *x86) storeTriples() {
	m.both("VPSHUFB", m.shuffle(vectorOf(16, 1, gatherTriples)))
	closeUp := m.indices(4, func(i int) int { return int(gatherTriples(i)) })
	for r := range 2 {
		m.binary("VPERMD", r, closeUp, r)
	}
	m.store(1)
	m.op("VMOVUPS", m.half(1), at(m.size*3/4, "DI"))
	if last := at(m.size*5/4, "DI"); m.hasMasks() {
		m.op("VEXTRACTI32X4", "$2", "Z1", last)
	} else {
		m.op("VEXTRACTI128", "$1", "Y1", "X1")
		m.op("VMOVQ", "X1", last)
	}
}

func (m *x86) swapTriples() {
	m.loadTriples(false, true)
	m.storeTriples()
}

func (m *x86) storeIntegers(to, from kind, lane int) {
	if packsSaturate := from.signed && to.size < lane && to.size <= 2; !packsSaturate {
		clampIntegers(m, to, from, lane)
	}
	pack := "VPACKUS"
	if to.signed {
		pack = "VPACKSS"
	}
	switch {
	case to.size == lane:
		m.store(2)
	case to.size == 3:
		m.storeTriples()
	case lane == 8:
		m.op("VSHUFPS", "$0x88", m.v(1), m.v(0), m.v(0))
		m.storePacked(2)
	case lane == 2*to.size:
		m.binary(pack+width(lane)+width(to.size), 0, 0, 1)
		m.storePacked(2)
	default:
		m.binary("VPACKSSDW", 0, 0, 1)
		m.binary(pack+"WB", 0, 0, 0)
		m.storePacked(1)
	}
}

// storePacked takes a register whose 16-byte parts each begin with so many 4-byte words
// from the first register, and as many from the second.
func (m *x86) storePacked(words int) {
	if words == 2 && !m.hasMasks() {
		m.op("VPERMQ", "$0xd8", "Y0", "Y0") // It needs no register, and is quicker on AMD's CPUs.
		m.store(1)
		return
	}
	each := m.size / 16 * words
	m.binary("VPERMD", 0, m.indices(4, func(i int) int { return i%each/words*4 + i/each*words + i%words }), 0)
	m.op("VMOVUPS", sized(8*each, 0), at(0, "DI"))
}

func (m *x86) loadFloats(from kind, lane int) {
	switch {
	case from.size == lane:
		m.load("VMOVUPS", lane, lane)
	case from == f32:
		m.load("VCVTPS2PD", 4, lane)
	default:
		m.load("VCVTPH2PS", 2, lane)
	}
}

func (m *x86) storeFloats(to kind, lane int) {
	if to.size == lane {
		m.store(2)
		return
	}
	for r := range 2 {
		switch place := at(r*m.size/2, "DI"); {
		case to == f16:
			m.op("VCVTPS2PH", "$0", m.v(r), place)
		case m.hasMasks():
			m.op("VCVTPD2PS", m.v(r), m.half(r))
			m.op("VMOVUPS", m.half(r), place)
		default:
			m.op("VCVTPD2PSY", m.v(r), m.half(r))
			m.op("VMOVUPS", m.half(r), place)
		}
	}
}

func (m *x86) loadBytes() { m.op("VPMOVSXBW", at(0, m.source), m.v(0)) }

func (m *x86) widenHalves() {
	extract := "VEXTRACTI128"
	if m.hasMasks() {
		extract = "VEXTRACTI64X4"
	}
	m.op(extract, "$1", m.v(0), m.half(1))
	m.op("VCVTPH2PS", m.half(0), m.v(0))
	m.op("VCVTPH2PS", m.half(1), m.v(1))
}

func (m *x86) splitHalves(low int) {
	m.both("VPSHUFB", m.shuffle(vectorOf(16, 1, func(i int) uint64 { return uint64(i%8/2*4 + i/8*2 + i%2) })))
	m.binary("VPUNPCKLQDQ", low, 0, 1)
	m.binary("VPUNPCKHQDQ", 0, 0, 1)
}

func (m *x86) storeHalves() { m.storePacked(2) }
