// Abort has rank 0 abort with status 5, while another of its goroutines is in a Dup
// that the other ranks never join.
package main

import (
	"log"
	"time"

	"github.com/ddt/ddt/mpi"
)

func main() {
	world, err := mpi.Init()
	if err != nil {
		log.Fatal(err)
	}
	if world.Rank() != 0 {
		time.Sleep(time.Hour)
	}
	time.AfterFunc(100*time.Millisecond, func() { world.Abort(5) })
	_, err = world.Dup()
	log.Fatal("Dup has returned: ", err)
}
