# shellcheck shell=bash
# Assertions. Those that take a command also check its exit status, so a dead container or a missing
# program cannot pass for an empty answer. tests/lint-scenarios refuses the forms that lose a status.
#
# Bash ignores errexit in everything that is called by these, by `await`, `run` or `if`, before `||`,
# and in a teardown. A function that is used there must end each step with `|| return`.

shopt -s inherit_errexit
set -o pipefail

# fail LINE...
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# same TEXT EXPECTED. Empty text is also what a failed command leaves, so `prints ''` checks for that.
same() {
	[[ -n $1$2 ]] || fail "both texts are empty; to expect no output, use: prints '' COMMAND" || return
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# contains TEXT GLOB
contains() {
	# shellcheck disable=SC2053 # it is a glob
	[[ -n $2 && $1 == *$2* ]] || fail "expected to find: $2" "in: $1"
}

# lacks TEXT GLOB: for text that is already in a variable. `omits` takes a command.
lacks() {
	# shellcheck disable=SC2053 # it is a glob
	[[ -n $1 && $1 != *$2* ]] || fail "expected some text without: $2" "got: $1"
}

# output_of COMMAND...: its standard output, or a message and a failure if it fails.
output_of() {
	local text
	text=$("$@") || fail "exit code $? from: $*" "$text" || return
	printf '%s\n' "$text"
}

with_stderr() { "$@" 2>&1; }

# prints TEXT COMMAND...: it succeeds, and its standard output is exactly this.
prints() {
	local text
	text=$(output_of "${@:2}") || return
	[[ $text == "$1" ]] || fail "expected: $1" "     got: $text"
}

# prints_other_than TEXT COMMAND...: it succeeds, and prints something, but not this.
prints_other_than() {
	local text
	text=$(output_of "${@:2}") || return
	[[ -n $text && $text != "$1" ]] || fail "expected some text other than: $1" "got: $text"
}

# mentions GLOB COMMAND...: it succeeds, with this in its standard output or error.
mentions() {
	local text
	text=$(output_of with_stderr "${@:2}") || return
	contains "$text" "$1"
}

# omits GLOB COMMAND...: it succeeds, and prints something, but not this.
omits() {
	local text
	text=$(output_of with_stderr "${@:2}") || return
	lacks "$text" "$1"
}

# fails_with GLOB COMMAND...: it runs and fails, with this in its standard output or error.
# The exit codes 125 to 127 mean that it never ran.
fails_with() {
	local text status=0
	text=$("${@:2}" 2>&1) || status=$?
	((status != 0 && (status < 125 || status > 127))) ||
		fail "expected it to run and fail, but got exit code $status from: ${*:2}" "$text" || return
	contains "$text" "$1"
}

# may_find_nothing COMMAND...: for grep and pgrep, whose exit code 1 means only "no match".
may_find_nothing() { "$@" || return $(($? == 1 ? 0 : $?)); }
