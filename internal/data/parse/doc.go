// Package parse turns files into raw tables.
//
// Each file is opened as a sheet: its layout is found from its first lines, and
// it is cut into parts that can be parsed on their own. A plan says which columns
// are wanted and guesses their kinds from those first lines. A pass parses all
// parts on all cores, and tallies what each column held. The guesses are judged
// against the tallies, and the pass is repeated if one was wrong, so that the
// result depends neither on where a value stands nor on how a file was cut.
package parse
