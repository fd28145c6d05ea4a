/* Allocation that does not return failure, and scope-bound clean-up. */
#include "lib/base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *pointer)
{
	if (pointer == NULL) {
		fputs("slurm-init: out of memory\n", stderr);
		abort();
	}
	return pointer;
}

void *memory_zeroed(size_t size)
{
	return checked(calloc(1, MAX(size, 1)));
}

void *memory_resize(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), size));
}

/* The array doubles whenever count reaches a power of two, so no capacity has to be stored. */
void *memory_grow(void *array, size_t count, size_t size)
{
	char *grown = array;

	if (array == NULL || (count & (count - 1)) == 0)
		grown = memory_resize(array, count * 2, size);
	memset(grown + count * size, 0, size);
	return grown;
}

char *string_copy(const char *text)
{
	return text != NULL ? checked(strdup(text)) : NULL;
}

char *string_copy_part(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *string_format(const char *format, ...)
{
	va_list arguments;
	char *text = NULL;
	int saved = errno;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	errno = saved;
	return checked(text);
}

void string_replace(char **slot, const char *text)
{
	char *copy = string_copy(text);

	free(*slot);
	*slot = copy;
}

void memory_free_at(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

void descriptor_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}
