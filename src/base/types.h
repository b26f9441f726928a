/* Integer names and small macros that every file uses. */
#pragma once

#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

/* Borrowed bytes. */
struct bytes {
	const u8 *data;
	size_t size;
};

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* `item` is declared as a pointer to each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define array_for_each(item, array, count) \
	for (__auto_type item = (array); item && item < (array) + (count); item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define BIT(n) (UINT64_C(1) << (n))
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define CACHE_LINE ((size_t)64)
#define NS_PER_MICROSECOND UINT64_C(1000)
#define NS_PER_MILLISECOND UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define PRINTF_LIKE(format_index, first_argument) \
	__attribute__((format(printf, format_index, first_argument)))
#define MUST_CHECK __attribute__((warn_unused_result))
/* Also for a function that only prefetches: gcc drops a call of one as having no effect. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
/* Calls function(&variable) when the variable leaves its scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

static inline void unlock_guarded(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the end of the scope. A zeroed mutex is ready for it. */
#define GUARD(mutex)            \
	CLEANUP(unlock_guarded) \
	UNUSED pthread_mutex_t *guarded_ = (pthread_mutex_lock(mutex), (mutex))
