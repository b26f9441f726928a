// Recovers from faults in a function with a frame and in one without. A panic works on the system stack.
package main

import "runtime"

var missing *int
var callers [32]uintptr

//go:noinline
func idle() {}

//go:noinline
func frameless() int { return *missing }

//go:noinline
func framed() int {
	idle()
	idle()
	idle()
	value := *missing
	idle()
	idle()
	return value
}

//go:noinline
func rescue() {
	runtime.Callers(0, callers[:])
	recover()
}

//go:noinline
func attempt(round int) {
	defer rescue()
	if round%2 == 0 {
		frameless()
	} else {
		framed()
	}
}

func main() {
	for round := 0; round < 60000; round++ {
		attempt(round)
	}
}
