// Goes from Go to C and back to Go, and spends time in each.
package main

/*
void bounce(void);
static __attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 100000; i++); }
static __attribute__((noinline)) void visit(void) { spin(); bounce(); spin(); }
*/
import "C"

var total int

//go:noinline
func count() {
	for i := 0; i < 200000; i++ {
		total += i ^ total
	}
}

//go:noinline
//export bounce
func bounce() {
	count()
}

//go:noinline
func travel() {
	C.visit()
}

func main() {
	for round := 0; round < 500; round++ {
		travel()
	}
}
