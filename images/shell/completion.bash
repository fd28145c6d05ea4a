# shellcheck shell=bash
# Completion for slurm-init. Every word comes from the program, and bash alone is needed.

# A command's line in the help, or every command's, without the summary.
_slurm_init_usage() { slurm-init --help | sed -nE "/^  ${1:-[a-z][a-z-]*}( |\$)/ { s/^  //; s/  .*//; p; }"; }

# _slurm_init_names PLACEHOLDER: the values that it can take, one to a line.
_slurm_init_names() {
	case $1 in
	ROLE) slurm-init check --role '?' 2>&1 | sed -n 's/.*the roles are //p' | tr -s ', ' '\n' ;;
	SERVICE | WATCH) slurm-init status 2>/dev/null | sed -nE "/^$1 /,/^\$/ { /^$1 /d; s/^([^ ]+) .*/\\1/p; }" ;;
	SERVICE,...) _slurm_init_names SERVICE && echo watcher ;;
	esac
}

# _slurm_init_offer PREFIX: offer the input lines that begin with the word being typed.
_slurm_init_offer() {
	local word
	while IFS= read -r word; do
		[[ $1$word != "$current"* ]] || COMPREPLY+=("$1$word")
	done
}

_slurm_init() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} usage placeholder
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_slurm_init_offer '' < <(_slurm_init_usage | cut -d' ' -f1 && printf '%s\n' --help --version)
		return
	fi
	[[ ${COMP_WORDS[1]} =~ ^[a-z-]+$ ]] || return
	usage=$(_slurm_init_usage "${COMP_WORDS[1]}")
	# bash makes three words of --role=x.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $current != = ]] || current=''
	if [[ $usage =~ \["$previous"\ ([^]]+)\] ]]; then
		placeholder=${BASH_REMATCH[1]}
	elif [[ $current == -* ]]; then
		_slurm_init_offer '' < <(grep -oE -- '--[a-z-]+' <<<"$usage")
		return
	else
		placeholder=$(sed -E 's/ \[--[^]]*\]//g; s/^[^ ]* ?//; s/[][]//g' <<<"$usage")
	fi
	if [[ $placeholder == DIR ]]; then
		compopt -o dirnames 2>/dev/null
	elif [[ $placeholder == *,... ]]; then
		_slurm_init_offer "${current%"${current##*,}"}" < <(_slurm_init_names "$placeholder")
	else
		_slurm_init_offer '' < <(_slurm_init_names "$placeholder")
	fi
}

complete -F _slurm_init slurm-init
