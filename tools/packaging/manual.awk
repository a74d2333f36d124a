# Turns the --help of pgtrace, or of one subcommand, into a manual page.
# Variables: page ("pgtrace" or "pgtrace-run"), summary, version, see_also (page names).

function escaped(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	sub(/^\./, "\\\\\\&.", text)
	return text
}

function trimmed(text) {
	sub(/^ +/, "", text)
	return text
}

# "  TERM  text", where the text may start on the next line instead.
function list_item(line,    gap) {
	line = trimmed(line)
	gap = match(line, /  +/)
	if (!gap)
		return ".TP\n\\fB" escaped(line) "\\fR\n"
	return ".TP\n\\fB" escaped(substr(line, 1, gap - 1)) "\\fR\n" \
		escaped(substr(line, gap + RLENGTH)) "\n"
}

function verbatim(text) {
	return ".nf\n" text ".fi\n"
}

function print_section(title, text) {
	if (text != "")
		printf ".SH %s\n%s", title, text
}

BEGIN { section = "Description" }
/^(Usage|Subcommands|Options|Examples):$/ { section = substr($0, 1, length($0) - 1); next }
section == "Description" {
	body[section] = body[section] ($0 == "" ? ".PP" : escaped($0)) "\n"
	next
}
section == "Examples" { sub(/^  /, ""); body[section] = body[section] escaped($0) "\n"; next }
$0 == "" { next }
section == "Usage" { body[section] = body[section] escaped(trimmed($0)) "\n"; next }
/^  [^ ]|^      --/ { body[section] = body[section] list_item($0); next }
{ body[section] = body[section] escaped(trimmed($0)) "\n" }

END {
	printf ".TH %s 1 \"\" \"pgtrace %s\" \"pgtrace manual\"\n", toupper(page), version
	print_section("NAME", escaped(page " - " summary) "\n")
	print_section("SYNOPSIS", body["Usage"])
	sub(/(\.PP\n)+$/, "", body["Description"])
	print_section("DESCRIPTION", body["Description"])
	print_section("SUBCOMMANDS", body["Subcommands"])
	print_section("OPTIONS", body["Options"])
	if (body["Examples"] != "")
		print_section("EXAMPLES", verbatim(body["Examples"]))
	print ".SH SEE ALSO"
	count = split(see_also, pages, " ")
	for (i = 1; i <= count; i++)
		printf ".BR %s (1),\n", escaped(pages[i])
	print ".BR pgbench (1)"
}
