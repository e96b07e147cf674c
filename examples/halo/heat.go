package main

// index and coordinates convert places in a row-major cube with the given side.
func index(at [3]int, side int) int { return (at[0]*side+at[1])*side + at[2] }

func coordinates(i, side int) [3]int { return [3]int{i / (side * side), i / side % side, i % side} }

// initial is a rough field without symmetry, so that any misplaced cell shows.
func initial(at [3]int) float64 {
	return float64((at[0]*7919 + at[1]*at[1]*31 + at[2]*(at[0]+101)) % 1009)
}

// diffuse returns a cell's next temperature from its own and its six neighbours'.
// Powers of two make the products exact, so a fused multiply-add changes nothing.
func diffuse(own, a, b, c, d, e, f float64) float64 { return own/4 + (a+b+c+d+e+f)/8 }

// diffuseBlock takes one step inside a block whose halo is up to date.
func diffuseBlock(next, u []float64, side int) {
	row, plane := side+2, (side+2)*(side+2)
	for x := 1; x <= side; x++ {
		for y := 1; y <= side; y++ {
			for i := x*plane + y*row + 1; i <= x*plane+y*row+side; i++ {
				next[i] = diffuse(u[i], u[i-plane], u[i+plane], u[i-row], u[i+row], u[i-1], u[i+1])
			}
		}
	}
}

// solveUndivided is the reference: one periodic grid of n³ cells, with no halo.
func solveUndivided(n, steps int) []float64 {
	u, next := make([]float64, n*n*n), make([]float64, n*n*n)
	for i := range u {
		u[i] = initial(coordinates(i, n))
	}
	row := func(x, y int) []float64 { return u[index([3]int{(x + n) % n, (y + n) % n, 0}, n):][:n] }
	for range steps {
		for i := range n * n {
			x, y := i/n, i%n
			own, a, b, c, d := row(x, y), row(x-1, y), row(x+1, y), row(x, y-1), row(x, y+1)
			for z := range n {
				next[i*n+z] = diffuse(own[z], a[z], b[z], c[z], d[z], own[(z+n-1)%n], own[(z+1)%n])
			}
		}
		u, next = next, u
	}
	return u
}
