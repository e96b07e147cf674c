//go:build !mpi || !cgo

package mpi

// This file stands in for bridge.go, so that the whole API compiles and shows in the
// documentation without MPI. Every way in asks readiness first, and stops there.

import (
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
)

type code = int32

const (
	reportsFullLength = false
	otherErrorClass   = 0
	requestSize       = int(unsafe.Sizeof(request{}))
)

func readiness() libraryState { return notBuilt }

func libraryVersion() string                              { return "" }
func allowsConcurrentCalls() bool                         { return false }
func initLibrary() code                                   { return 0 }
func finalizeLibrary() code                               { return 0 }
func describeError(code) (int, string)                    { return 0, "" }
func blamesArgument(int) bool                             { return false }
func worldComm() handle                                   { return 0 }
func selfComm() handle                                    { return 0 }
func findComm(int) handle                                 { return 0 }
func describeComm(handle) (commInfo, code)                { return commInfo{}, 0 }
func splitComm(handle, int, int) (handle, code)           { return 0, 0 }
func dupComm(handle) (handle, code)                       { return 0, 0 }
func freeComm(handle) code                                { return 0 }
func abort(handle, int)                                   {}
func borrowHandler(handle) (handle, code)                 { return 0, 0 }
func returnHandler(handle, handle) code                   { return 0 }
func calloc(int, int) unsafe.Pointer                      { return nil }
func free(unsafe.Pointer)                                 {}
func (*request) grow(int) bool                            { return false }
func (*request) release()                                 {}
func (requestList) start(bool) libraryState               { return notBuilt }
func (requestList) poll() libraryState                    { return notBuilt }
func (requestList) test() libraryState                    { return notBuilt }
func (requestList) startAndPoll(bool) libraryState        { return notBuilt }
func commitVectors([]vector, int) (handle, code)          { return 0, 0 }
func commitBytes(int) (handle, code)                      { return 0, 0 }
func freeType(handle)                                     {}
func builtinReduction(elem.Elem, ddt.Op) (handle, handle) { return 0, 0 }
func createOp() (handle, code)                            { return 0, 0 }
func freeOp(handle)                                       {}
func machineComm(handle, bool) (handle, code)             { return 0, 0 }
func haveSameRanks(handle, handle) bool                   { return false }
func sharedRoom() int64                                   { return 0 }
func allocateShared(handle, int) (handle, code)           { return 0, 0 }
func sharedMemory(handle, int) unsafe.Pointer             { return nil }
func claimPages([]byte) bool                              { return false }
func expose(handle, []byte) (handle, code)                { return 0, 0 }
func freeWindow(handle, bool) code                        { return 0 }
func syncWindow(handle) code                              { return 0 }
func fetchAdd(handle, int, int, uint64) (uint64, code)    { return 0, 0 }
func accessBox(handle, access) code                       { return 0 }
func progress(handle)                                     {}
func exportType(*ddt.Type) (Datatype, error)              { return 0, notBuilt.err() }
func importType(Datatype) (*ddt.Type, error)              { return nil, notBuilt.err() }
func (Datatype) free() error                              { return notBuilt.err() }
