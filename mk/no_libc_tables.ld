/* Adds to the linker's own script: leaves out the unwind tables of libraries. The C library
 * reads them only for pthread_exit(), pthread_cancel() and backtrace(), which afar never calls. */
SECTIONS
{
	/DISCARD/ : { *.a:*(.eh_frame .gcc_except_table*) }
}
INSERT AFTER .text;
