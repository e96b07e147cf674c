// Linger is a plain Go program whose rank 0 outlives the others. It then prints a
// line, and exits with the status that it is given.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/ddt/ddt/mpi"
)

func main() {
	status := flag.Int("status", 0, "the exit status of rank 0")
	flag.Parse()
	world, err := mpi.Init()
	if err == nil {
		err = mpi.Finalize()
	}
	if err != nil {
		log.Fatal(err)
	}
	if world.Rank() == 0 {
		time.Sleep(500 * time.Millisecond)
		fmt.Println("still here")
		os.Exit(*status)
	}
}
