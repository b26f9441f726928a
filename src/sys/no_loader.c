/*
 * A static glibc brings its dynamic loader, for character sets and name services that afar never
 * asks for. mk/target.mk sends its calls here, which takes up to 140 KB out of a board build.
 */
#include <stddef.h>

#ifdef AFAR_BOARD
#define IN_PLACE_OF(name)                                \
	__attribute__((used)) void *__wrap_##name(void); \
	void *__wrap_##name(void)                        \
	{                                                \
		return NULL;                             \
	}

IN_PLACE_OF(__libc_dlopen_mode)
IN_PLACE_OF(__libc_dlsym)
IN_PLACE_OF(__libc_dlclose)
IN_PLACE_OF(_dl_init_paths)
#endif
