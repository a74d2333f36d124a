# Moves the basic blocks that only unlikely() leads to, to the end of each function in LLVM IR.
# clang's BPF back end keeps blocks in the order given, so the usual path would have to jump over
# each unlikely one, and a jump that the processor has forgotten costs as much as 40 instructions.
#
#   awk -f cold_blocks_last.awk FILE.ll FILE.ll
#
# The first pass reads the branch weights, which stand at the end of the file.

BEGIN { COLD_SHARE = 0.01 }

NR == FNR {
	if ($0 ~ /^![0-9]+ = !\{!"branch_weights"/) {
		node = $1
		sub(/^[^,]*,( !"[a-z]*",)?/, "")
		gsub(/i32|[ }]/, "")
		weights[node] = $0
	}
	next
}

/^define / {
	in_function = 1
	blocks = 0
	split("", block_named)
	split("", is_warm)
	print with_named_values($0)
	next
}

!in_function { print; next }

/^}/ {
	mark_warm(1)
	print_blocks(1)
	print_blocks(0)
	in_function = 0
	print
	next
}

{ add_line(with_named_values($0)) }

# Numbered values must appear in rising order; named ones need not.
function with_named_values(line) {
	gsub(/%[0-9]+/, "%numbered.&", line)
	gsub(/%numbered\.%/, "%numbered.", line)
	sub(/^[0-9]+:/, "numbered.&", line)
	return line
}

function add_line(line,    rest) {
	if (line ~ /^[^ ]+:/) {
		block_named[substr(line, 1, index(line, ":") - 1)] = ++blocks
		text[blocks] = successors[blocks] = branch_weights[blocks] = ""
	}
	text[blocks] = text[blocks] line "\n"
	for (rest = line; match(rest, /label %[^ ,]+/); rest = substr(rest, RSTART + RLENGTH))
		successors[blocks] = successors[blocks] " " substr(rest, RSTART + 7, RLENGTH - 7)
	if (line ~ /^ *(br |\])/ && match(line, /!prof ![0-9]+/))
		branch_weights[blocks] = weights[substr(line, RSTART + 6, RLENGTH - 6)]
}

# Without recursion, which some awks limit.
function mark_warm(entry,    waiting, depth, block, count, names, weight, total, i) {
	for (waiting[depth = 1] = entry; depth > 0;) {
		block = waiting[depth--]
		if (is_warm[block]++)
			continue
		count = split(successors[block], names, " ")
		split(branch_weights[block], weight, ",")
		total = 0
		for (i = 1; i <= count; i++)
			total += weight[i]
		for (i = 1; i <= count; i++) {
			if (weight[i] + 0 >= COLD_SHARE * total)
				waiting[++depth] = block_named[names[i]]
		}
	}
}

function print_blocks(warm,    block) {
	for (block = 1; block <= blocks; block++) {
		if ((is_warm[block] > 0) == warm)
			printf "%s", text[block]
	}
}
