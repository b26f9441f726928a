/* As no_libc_tables.ld, for processors whose stacks cannot be walked without tables: leaves out only
 * those of glibc's regular expressions, loader, resolver, translations and wide characters, which do
 * not run while recording. A name that another C library lacks matches nothing. */
SECTIONS
{
	/DISCARD/ : {
		*/libc.a:regex.o(.eh_frame)
		*/libc.a:dl-*.o(.eh_frame)
		*/libc.a:res_*.o(.eh_frame)
		*/libc.a:resolv_*.o(.eh_frame)
		*/libc.a:ifaddrs.o(.eh_frame)
		*/libc.a:gconv*.o(.eh_frame)
		*/libc.a:*locale*.o(.eh_frame)
		*/libc.a:dcigettext.o(.eh_frame)
		*/libc.a:loadmsgcat.o(.eh_frame)
		*/libc.a:*wprintf*.o(.eh_frame)
		*/libc.a:w*ops.o(.eh_frame)
		*/libc.a:strtof*_l.o(.eh_frame)
		*/libc.a:strtold_l.o(.eh_frame)
		*/libgcc_eh.a:*(.eh_frame)
	}
}
INSERT AFTER .text;
