package parse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/table"
)

// cells makes a file of one column x beside a target.
func cells(sep string, values ...string) string {
	return "x" + sep + "y\n" + strings.Join(values, sep+"1\n") + sep + "1\n"
}

func shown(kind string, values ...string) string {
	return "x:" + kind + " > y | " + strings.Join(values, " > 1 | ") + " > 1"
}

func TestKinds(t *testing.T) {
	y := Options{Target: "y"}
	x := []string{"x"}
	check(t, []example{
		{"missing numbers", cells(",", "1", "NA", "", "?", "nan", "2"), y, shown("n", "1", "_", "_", "_", "_", "2"), ""},
		{"Namibia", cells(",", "NA", "US", ""), y, shown("c", "NA", "US", "_"), ""},
		{"codes", cells(",", "1200", "0742", "1200"), y, shown("c", "1200", "0742", "1200"), "Numeric"},
		{"codes as numbers", cells(",", "1200", "0742"), Options{Target: "y", Numeric: x}, shown("n", "1200", "742"), ""},
		{"padded measurements", cells(",", "01", "2.5"), y, shown("n", "1", "2.5"), ""},
		{"booleans", cells(",", "TRUE", "false", "", "Yes"), y, shown("b", "1", "0", "_", "1"), ""},
		{"more than booleans", cells(",", "yes", "no", "yes", "no", "maybe"), y, shown("c", "yes", "no", "yes", "no", "maybe"), ""},
		{"counts with a last level", cells(",", "0", "1", "2", "3+", "3+", "3+"), y, shown("c", "0", "1", "2", "3+", "3+", "3+"), "mixes"},
		{"declared category", cells(",", "1", "1.0"), Options{Target: "y", Categorical: x}, shown("c", "1", "1.0"), ""},
		{"declared number", cells(",", "a", "b"), Options{Target: "y", Numeric: x}, `error~line 2, column "x": "a" is not a number`, ""},
		{"infinity", cells(",", "1", "inf"), y, `error~line 3~"x"`, ""},
		{"money", cells(";", "$1,200.50", "($3)"), y, shown("n", "1200.5", "-3"), ""},
		{"units", cells(",", strings.Split("1 kg,2 kg,3 kg,4 kg,5 kg,6 kg,7 kg,8 kg,9 kg,9.5 kg,10 kg", ",")...), y, `error~line 2~"1 kg"~unit`, ""},
		{"few values with units", cells(",", "36 months", "60 months"), y, shown("c", "36 months", "60 months"), ""},
		{"two currencies", cells(";", "$1", "€1"), y, "error~line 3~line 2~unit", ""},

		{"thousands", cells(";", "1,234", "2.5"), y, shown("n", "1234", "2.5"), ""},
		{"thousands with points", cells(";", "1.234", "2,5"), y, shown("n", "1234", "2.5"), ""},
		{"point among commas", cells(",", "1.234", "2"), y, shown("n", "1.234", "2"), ""},
		{"point in doubt", cells(";", "2", "1.234"), y, `error~line 3~"1.234"~Decimal`, ""},
		{"comma in doubt", cells(",", "2", `"1,234"`), y, `error~line 3~"1,234"~Decimal`, ""},
		{"comma chosen", cells(";", "1,234", "1.234"), Options{Target: "y", Decimal: ','}, shown("n", "1.234", "1234"), ""},
		{"both marks", cells(";", "1.5", "2,5"), y, "error~line 3~line 2~decimal", ""},

		{"ISO dates", cells(",", "2024-01-02", "3 Feb 2024", ""), y, shown("d", "2024-01-02", "2024-02-03", "_"), ""},
		{"day first", cells(",", "01/02/2024", "31/01/2024"), y, shown("d", "2024-02-01", "2024-01-31"), ""},
		{"month first", cells(",", "01/02/2024", "1/31/2024"), y, shown("d", "2024-01-02", "2024-01-31"), ""},
		{"order in doubt", cells(",", "01/01/2024", "01/02/2024"), y, `error~line 3~"01/02/2024"~DateOrder`, ""},
		{"order chosen", cells(",", "01/02/2024"), Options{Target: "y", DateOrder: table.MonthFirst}, shown("d", "2024-01-02"), ""},
		{"both orders", cells(",", "31/01/2024", "01/31/2024"), y, "error~line 3~line 2", ""},
		{"no such day", cells(",", "2024-01-01", "2024-01-02", "2024-02-30", "2024-01-03"), y, "error~line 4~not a date", ""},
	})
}

func TestRoles(t *testing.T) {
	const text = "a,Net Income,w,o,y\n1,2,3,4,yes\n5,6,7,8,no\n"
	check(t, []example{
		{name: "all", text: text, options: Options{Target: "Y", Weights: "w", Offset: "4", Ignore: []string{"a"}}, want: "Net Income:n > y | 2 > yes w3 o4 | 6 > no w7 o8"},
		{name: "features", text: text, options: Options{Target: "y", Features: []string{"net_income"}}, want: "Net Income:n > y | 2 > yes | 6 > no"},
		{name: "unknown", text: text, options: Options{Target: "z"}, want: `error~Target names "z"~"Net Income"`},
		{name: "name without a header", text: "1,2\n3,4\n", options: Options{Target: "z"}, want: "error~no header~1 to 2"},
		{name: "two roles", text: text, options: Options{Target: "w", Weights: "w"}, want: "error~already"},
		{name: "two kinds", text: text, options: Options{Numeric: []string{"a"}, Text: []string{"a"}}, want: "error~already"},
		{name: "negative weight", text: text + "\n1,1,-1,1,no\n", options: Options{Weights: "w"}, want: "error~line 5"},
	})
}

// The telling cell goes first, among the rows that kinds are guessed from, and far beyond them.
func TestPositionDoesNotMatter(t *testing.T) {
	for _, c := range []struct{ usual, odd, want string }{
		{"%d.5", "oops", `"oops" is not a number`},
		{"1%03d", "0742", "x:c"},
		{"1.%03d", "2,5", "| 1001 >"},
		{"1,%03d", "2.5", "| 1001 >"},
		{"1,%03d", "2,5", "| 1.001 >"},
		{"01/02/2%03d", "12/31/2000", "| 2001-01-02 >"},
		{"NA%.0s", "US", "| NA >"},
		{"%.0s", "true", "x:b"},
		{"a%d", "5", "x:c"},
	} {
		for _, at := range []int{0, 5, 299} {
			values := make([]string, 300)
			for i := range values {
				if values[i] = strings.TrimSuffix(c.usual, "%.0s"); values[i] == c.usual {
					values[i] = fmt.Sprintf(c.usual, i)
				}
			}
			values[at] = c.odd
			got, _ := outcome(t, cells(";", values...), Options{Target: "y", partSize: 500})
			if !strings.Contains(got, c.want) || strings.HasPrefix(got, "error") && !strings.Contains(got, fmt.Sprintf(`line %d, column "x"`, at+2)) {
				t.Errorf("%q in row %d of %q: got %.150s, want %s", c.odd, at, c.usual, got, c.want)
			}
		}
	}
}

func TestCommonWordAmongMeasurementsIsAnError(t *testing.T) {
	var values []string
	for i := range 40 {
		values = append(values, fmt.Sprint(i), "unknown", "unknown")
	}
	check(t, []example{{text: cells(",", values...), want: `error~line 3, column "x": "unknown" is not a number (80 such cells)`}})
}

func TestIdentifiersPastTheLimitAreLeftOut(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a million rows")
	}
	var b strings.Builder
	b.WriteString("id,y\n")
	for i := range maxLevels + 1 {
		fmt.Fprintf(&b, "u%d,1\n", i)
	}
	s := schemaOf(t, b.String(), Options{})
	if s.Width != 1 || !strings.Contains(fmt.Sprint(s.Notes), `"id" has more than 1000000`) {
		t.Errorf("width %d, notes %q", s.Width, s.Notes)
	}
}

func TestLabelsKeepTheirFirstSpelling(t *testing.T) {
	s := schemaOf(t, "x,y\n1,+1\n2,0.0\n3,1\n", Options{Target: "y", partSize: 1})
	if got := fmt.Sprint(s.Target.Spellings); got != "map[0:0.0 1:+1]" {
		t.Error(got)
	}
}
