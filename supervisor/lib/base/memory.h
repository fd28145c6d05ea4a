/* Allocation that does not return failure, and scope-bound clean-up. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN() and MAX() */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define AUTO_FREE __attribute__((cleanup(memory_free_at)))
#define AUTO_CLOSE __attribute__((cleanup(descriptor_close)))

/* The caller frees what these return. Every input has a size limit, so running out of memory
 * is not a condition to recover from: they abort. */
void *memory_zeroed(size_t size);
void *memory_resize(void *old, size_t count, size_t size);
char *string_copy(const char *text); /* NULL gives NULL */
char *string_copy_part(const char *text, size_t length);
char *string_format(const char *format, ...) PRINTF_LIKE(1);

/* Frees *slot and stores a copy of text, which may be NULL. */
void string_replace(char **slot, const char *text);

/* Appends a zeroed element to a heap array and yields its address. */
#define ARRAY_PUSH(array, count)                                                                   \
	((array) = memory_grow((array), (count), sizeof(*(array))), &(array)[(count)++])
void *memory_grow(void *array, size_t count, size_t size);

/* Loops over a struct's `items`, which are `count` pointers, with each as `type *item`. The inner
 * loop only declares the item, and `go_on` carries a `break` out of it. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH(type, item, set)                                                                  \
	for (size_t item##_at = 0, item##_go_on = 1; item##_go_on && item##_at < (set)->count;     \
	     item##_at++, item##_go_on ^= 1)                                                       \
		for (type *item = (set)->items[item##_at]; item##_go_on; item##_go_on = 0)
// NOLINTEND(bugprone-macro-parentheses)

void memory_free_at(void *pointer_to_pointer);
/* Closes *fd unless it is negative, sets it to -1, and keeps errno. */
void descriptor_close(int *fd);
