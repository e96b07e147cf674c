package ddt_test

import (
	"fmt"
	"testing"

	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
)

// fuzzedProperties grows only at its end, so that saved inputs keep their meaning.
var fuzzedProperties = []func(*trial){
	movesMatchModel, compositesMatchModel, typeSegmentsMatchModel, viewSegmentsMatchModel, leavesMatchModel,
	cursorsMatchModel, cursorsHoldCutLongs, writesMatchModel, readsMatchModel, copiesMatchModel,
	copiesWithinOneLayout, copiesBetweenShapes, copiesBetweenComposites, copiesInSharedMemory,
	streamsInCoveredMemory, proofsOfApartnessAreSound, disjointSubarraysAreProvedApart, typesAndViewsAreShared,
	descriptionsRoundTrip, measuresMatchModel, talliesMatchModel, sameElementsMatchesModel,
	bindRefusesOneByteOutside, sumsMatchModel, reductionsMatchModel, mixedReductionsMatchModel,
	locationsMatchModel, conversionsMatchModel, recordConversionsMatchModel, external32MatchesModel,
	cursorsCarrySplitElements, slicesChangeEncoding, swappedRangesArriveInAnyOrder, pointerProofMatchesModel,
	wideningsMatchModel, imageConversionsMatchModel,
}

// FuzzOperations lets the fuzzer choose a property, a CPU level and tier, and then each
// choice that the property makes.
func FuzzOperations(f *testing.F) { fuzzProperties(f, fuzzedProperties...) }

func FuzzConversions(f *testing.F) {
	fuzzProperties(f, conversionsMatchModel, recordConversionsMatchModel, wideningsMatchModel, imageConversionsMatchModel,
		hotConversionsMatchModel, shiftedConversionsMatchModel, likeRecordsMatchModel)
}

func fuzzProperties(f *testing.F, properties ...func(*trial)) {
	levels, arenas := enginetest.Settings(), newArenas(f)
	for i := range len(properties) * len(levels) {
		f.Add(uint8(i/len(levels)), uint8(i%len(levels)), uint64(i), typetest.NewSource(uint64(i)).Bytes(64))
	}
	f.Fuzz(func(t *testing.T, property, level uint8, seed uint64, script []byte) {
		setting := levels[int(level)%len(levels)]
		defer setting.Apply()()
		i := int(property) % len(properties)
		name := fmt.Sprintf("of property %d with %v", i, setting)
		check.Run(t, name, typetest.NewSource(seed, script...), inArenas(arenas, properties[i]))
	})
}
