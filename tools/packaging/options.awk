# Lists the options in a --help text, one a line: short|long|argument|description.

function finish() {
	if (long != "")
		print short "|" long "|" argument "|" description
	long = ""
}

/^[A-Z][a-z]*:$/ { finish(); in_options = $0 == "Options:"; next }
!in_options { next }
/^  -[^-], --|^      --/ {
	finish()
	short = $1 ~ /^-[^-],$/ ? substr($1, 1, 2) : ""
	line = substr($0, 7)
	description = ""
	if (match(line, /  +/)) {
		description = substr(line, RSTART + RLENGTH)
		line = substr(line, 1, RSTART - 1)
	}
	long = argument = line
	sub(/ .*/, "", long)
	sub(/^[^ ]* ?/, "", argument)
	gsub(/\|/, "/", argument)
	next
}
NF { sub(/^ +/, ""); description = description (description == "" ? "" : " ") $0 }
END { finish() }
