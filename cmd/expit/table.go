package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	stored "github.com/expit-go/expit/internal/data/table"
	"github.com/expit-go/expit/internal/emit"
)

// A table is lines of cells under a header. Its first columns are text, and the rest figures.
type table struct {
	textColumns int
	lines       [][]string
}

func newTable(textColumns int, header ...string) *table {
	t := &table{textColumns: textColumns}
	t.add(header...)
	return t
}

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = emit.Printable(cell, "")
	}
	t.lines = append(t.lines, cells)
}

// String aligns the cells, and leaves out the columns that are empty below the header.
func (t *table) String() string {
	widths := make([]int, len(t.lines[0]))
	for _, line := range slices.Backward(t.lines[1:]) {
		for j, cell := range line {
			if cell != "" {
				widths[j] = max(widths[j], uniseg.StringWidth(cell), uniseg.StringWidth(t.lines[0][j]))
			}
		}
	}
	var b strings.Builder
	for _, line := range t.lines {
		var cells []string
		for j, cell := range line {
			if widths[j] == 0 {
				continue
			}
			if pad := strings.Repeat(" ", widths[j]-uniseg.StringWidth(cell)); j < t.textColumns {
				cells = append(cells, cell+pad)
			} else {
				cells = append(cells, pad+cell)
			}
		}
		b.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return b.String()
}

// figure formats a number, and is empty for one that is absent.
func figure(format string, x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return fmt.Sprintf(format, x)
}

// brief lists the first few names, in quotes.
func brief(names []string) string { return stored.ListUpTo(mostShown, names) }

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}
