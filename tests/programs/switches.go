// Spends its time on the thread's system stack: in tracebacks, in the scheduler and in the vdso.
package main

import (
	"runtime"
	"time"
)

var callers [32]uintptr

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

func main() {
	for round := 0; round < 600; round++ {
		descend(12)
	}
}
