# Refuses the forms with which a test passes though its command failed. tests/lint-scenarios runs it
# on helpers and scenarios together, so that it can follow calls from one to the other.

function refuse(place, advice) {
	print place ": " advice
	refused = 1
}

function refuse_if(condition, advice) {
	if (condition) refuse(FILENAME ":" line, advice)
}

function unquoted(text) {
	gsub(/'[^']*'|"([^"\\]|\\.)*"|\\.| # .*/, "", text)
	return text
}

# A scenario's own function hides a helper of the same name.
function lookup(file, name) { return (file, name) in defined ? file SUBSEP name : "" SUBSEP name }

# Errexit is off in these commands, and so in all that they call.
function mark_without_errexit(file, commands,    words, i, key) {
	for (i = split(commands, words, /[^a-z_-]+/); i > 0; i--) {
		key = lookup(file, words[i])
		if (!(key in defined) || key in marked) continue
		marked[key]
		if (key in unguarded)
			refuse(unguarded[key], words[i] " is called where errexit is off; end this step with || return")
		mark_without_errexit(file, calls[key])
	}
}

FNR == 1 { scope = FILENAME ~ /\.bats$/ ? FILENAME : "" }

here_end != "" {
	if ($1 == here_end) here_end = ""
	next
}
match($0, /[^<]<<-?'?[A-Z]+/) {
	here_end = substr($0, RSTART, RLENGTH)
	sub(/.*[<'-]/, "", here_end)
}
/^[ \t]*(#|$)|# unchecked: / { next }

# Read on to the end of a quoted script or a continued line.
{
	line = FNR
	while (unquoted($0) ~ /'|\\$/ && (getline more) > 0) $0 = substr($0, 1, length - /\\$/) " " more
	code = $0
	gsub(/'[^']*'/, "''", code)
	refuse_if(code ~ /(^|[\t ])lacks "\$\([^<]/, "use: omits GLOB COMMAND")
	refuse_if($0 ~ /(^|[\t ])same .* (''|"")(;|$| \|\|)/, "use: prints '' COMMAND")
	refuse_if(code ~ /(-z|!=) "?\$\([^(<]|\$\([^(<].*\)"? != /, "use prints, prints_other_than or omits")
	refuse_if(code ~ /\|\| (true|:)([; )]|$)/, "this hides every failure; for grep and pgrep, use may_find_nothing")
	refuse_if(code ~ /for [a-z_]+ in [^;]*\$\(/ && code !~ /\$\(seq /, "a failure here only empties the loop; assign first")
	refuse_if(code ~ /BATS_(SUITE_)?TEST_NUMBER/, "a test must not depend on its position in the file")
	code = unquoted($0)
	refuse_if(code ~ /(^|\t|[{;] )! /, "errexit ignores a negated command; use: fails_with GLOB COMMAND")
	refuse_if(code ~ /(^|\t|[{;] )run [^-]/, "use run -CODE, or: fails_with GLOB COMMAND")
}

match(code, /(^|[\t (])(await|prints|prints_other_than|mentions|omits|fails_with|may_find_nothing|run|if) /) {
	without_errexit[scope] = without_errexit[scope] " " substr(code, RSTART + RLENGTH)
	sub(/ \|\| [^|]*$/, "", without_errexit[scope])
}

code ~ /^[a-z_-]+\(\) \{/ {
	current = scope SUBSEP substr(code, 1, index(code, "(") - 1)
	defined[current]
	calls[current] = substr(code, index(code, "{"))
	if (code !~ /\{$/) current = ""
	step = ""
	next
}

code ~ /^\}/ { current = "" }

# A step is unguarded if it can fail, does not return, and has another after it.
current != "" {
	calls[current] = calls[current] " " code
	if (step != "" && code !~ /^\t*(fi|else|elif|esac|\})/ && !(current in unguarded)) unguarded[current] = step
	step = FILENAME ":" line
	if (code ~ /(return|exit)|(\||&|\{|then|do|;;|in)$|^\t*(local|echo|printf|export|done|fi|else|esac|[A-Za-z_]+\+?=)/ &&
	    $0 !~ /^\t*[A-Za-z_]+="?\$\([^(<].*\)"?$/ || code ~ /^\t*(\(\(|\[\[).* \|\| |^\t*(elif|if) /)
		step = ""
	if (code ~ /^\t*(fi|else|elif|esac)/) step = ""
}

END {
	for (scope in without_errexit) mark_without_errexit(scope, without_errexit[scope])
	exit refused
}
