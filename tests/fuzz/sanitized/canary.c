/* Has a fault for each sanitizer, to show that their reports reach tests/sanitized. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	char *volatile copy;

	if (argc == 1)
		return INT_MAX + argc;
	copy = strdup(argv[1]);
	return copy[strlen(argv[1]) + 1];
}
