// Needs only the runtime, so that it builds quickly for any target.
package main

var total int

func inner(n int) int {
	return n*total + 7 // the inner line
}

func middle(n int) int {
	return inner(n) ^ n // the middle line
}

//go:noinline
func outer(n int) {
	total = middle(n) // the outer line
}

func main() {
	for n := 0; n < 1000; n++ {
		outer(n)
	}
}
