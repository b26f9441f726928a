// Spends its time on the thread's system stack: in tracebacks, the scheduler, the vdso and the
// garbage collector, and in growing the stacks of goroutines.
package main

import (
	"runtime"
	"time"
)

var callers [32]uintptr

type link struct{ next *link }

//go:noinline
func descend(depth int) {
	if depth > 0 {
		descend(depth - 1)
		return
	}
	for i := 0; i < 200; i++ {
		runtime.Callers(0, callers[:])
		runtime.Gosched()
		time.Now()
	}
}

//go:noinline
func grow(depth int) int {
	var room [16]int
	if depth > 0 {
		room[depth%16] = grow(depth - 1)
	}
	return room[depth%7]
}

//go:noinline
func sprout(done chan int) {
	done <- grow(60)
}

func main() {
	for round := 0; round < 400; round++ {
		descend(12)
	}
	done := make(chan int)
	for round := 0; round < 8000; round++ {
		go sprout(done)
		<-done
	}
	var list *link
	for round := 0; round < 1000000; round++ {
		list = &link{list}
	}
	runtime.GC()
	runtime.KeepAlive(list)
}
