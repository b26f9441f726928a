/* All that mandelbrot.c needs of a C library, so that its recording can be read without one. */
#include <asm/unistd.h>

	.syntax unified
	.thumb
	.cfi_sections .debug_frame
	.text

	.global _start
	.type _start, %function
_start:
	.fnstart
	.cantunwind
	.cfi_startproc
	.cfi_undefined lr
	bl main
	movs r7, #__NR_exit
	svc #0
	.cfi_endproc
	.fnend
	.size _start, . - _start

	.global write
	.type write, %function
write:
	.fnstart
	.cfi_startproc
	push {r7, lr}
	.save {r7, lr}
	.cfi_def_cfa_offset 8
	.cfi_offset r7, -8
	.cfi_offset lr, -4
	movs r7, #__NR_write
	svc #0
	pop {r7, pc}
	.cfi_endproc
	.fnend
	.size write, . - write

/* The unwind tables name these routines, which only C++ exceptions would call. */
	.global __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1
	.set __aeabi_unwind_cpp_pr0, 0
	.set __aeabi_unwind_cpp_pr1, 0

	.section .note.GNU-stack, "", %progbits
