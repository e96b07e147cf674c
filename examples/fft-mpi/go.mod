module github.com/ddt/ddt/examples/fft-mpi

go 1.26.0

require (
	github.com/ddt/ddt v0.0.0
	gonum.org/v1/gonum v0.18.0
)

require (
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/ddt/ddt => ../..
