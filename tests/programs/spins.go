// Ends in a loop without a frame, which the runtime has to preempt with a signal.
// The others check no stack bound, where a request to preempt would lead into the scheduler.
package main

var total int

//go:noinline
func spin() {
	for {
		total++
	}
}

//go:noinline
func small(n int) int {
	return n + total
}

//go:noinline
//go:nosplit
func middle(n int) int {
	return small(n) + 1
}

//go:noinline
//go:nosplit
func outer() {
	total = middle(total)
	spin()
}

//go:nosplit
func main() {
	outer()
}
