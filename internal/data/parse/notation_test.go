package parse

import (
	"fmt"
	"strings"
	"testing"
)

func TestAccountsAndTimes(t *testing.T) {
	y := Options{Target: "y"}
	clock := Options{Schema: schemaOf(t, cells(",", "18:30"), y)}
	check(t, []example{
		{"accounting", cells(";", " $(764.54)", " $-   ", " $1,288.18 ", "-$ 5", "$ (2)"), y, shown("n", "-764.54", "0", "1288.18", "-5", "-2"), ""},
		{"accounting in euros", cells(";", "- 1.234,50 € ", " -   € "), y, shown("n", "-1234.5", "0"), ""},
		{"Comma style", cells(";", " 66.34 ", " -   ", " 7.50 "), y, shown("n", "66.34", "0", "7.5"), "read as 0"},
		{"Comma style without decimals", cells(";", " 1,288.0 ", " - ", " 7 "), y, shown("n", "1288", "0", "7"), "read as 0"},
		{"Comma style and quotes", "x,t,y\n 66.34 ,\"a\"\"\",1\n -   ,\"a\"\"\",1\n", Options{Target: "y", Ignore: []string{"t"}}, shown("n", "66.34", "0"), ""},
		{"a dash that is listed", cells(";", " 66.34 ", " -   "), Options{Target: "y", Missing: []string{"-"}}, shown("n", "66.34", "_"), ""},
		{"a bare dash", cells(";", "1,288.18", "-"), y, shown("n", "1288.18", "_"), ""},
		{"dashes lined up", cells(";", " 6.5 ", " -   ", " 12  "), y, shown("n", "6.5", "_", "12"), ""},
		{"a dash in doubt", cells(";", " 66 ", " - ", " 7 "), y, "error~line 3~zero~Missing", ""},
		{"a currency in front", cells(",", strings.Split("USD 1.5,USD 2.5,USD 3.5,USD 4.5,USD 5.5,USD 6.5,USD 7.5,USD 8.5,USD 9.5,USD 1.2,USD 1.3", ",")...), y, "error~line 2~unit", ""},

		{"times", cells(",", "18:38", "6:38 PM", "0:00:01.5", "", "26:00:00", "1 days 02:00:00"), y, shown("n", "67080", "67080", "1.5", "_", "93600", "93600"), "seconds"},
		{"spans of time", cells(",", "10:30-11:30", "11:30-12:30"), y, shown("c", "10:30-11:30", "11:30-12:30"), ""},
		{"times among numbers", cells(",", "9:30", "930"), y, `error~line 2~"9:30"~plain numbers`, ""},
		{"new times", cells(",", "0:01"), clock, shown("n", "60"), ""},
		{"numbers for times", cells(",", "0.75"), clock, "error~held times", ""},
		{"times for numbers", cells(",", "0:01"), Options{Schema: schemaOf(t, cells(",", "5"), y)}, "error~line 2~is a time", ""},
	})
}

func TestTwoDigitYears(t *testing.T) {
	y := Options{Target: "y"}
	run := func(first, last int) (short, full []string) {
		for year := first; year <= last; year++ {
			short, full = append(short, fmt.Sprintf("15-Jan-%02d", year%100)), append(full, fmt.Sprint(year, "-01-15"))
		}
		return short, full
	}
	var examples []example
	for _, years := range [][2]int{{1950, 1999}, {1935, 2010}, {1960, 1965}, {2019, 2035}, {1998, 2003}} {
		short, full := run(years[0], years[1])
		examples = append(examples, example{fmt.Sprint(years), cells(",", short...), y, shown("d", full...), fmt.Sprint(years[0], " to ", years[1])})
	}
	for _, years := range [][2]int{{1925, 2020}, {2025, 2055}, {2001, 2031}} {
		short, full := run(years[0], years[1])
		examples = append(examples,
			example{fmt.Sprint(years), cells(",", short...), y, "error~line 2~century~FirstYear", ""},
			example{fmt.Sprint(years), cells(",", short...), Options{Target: "y", FirstYear: years[0]}, shown("d", full...), ""})
	}
	births, _ := run(1950, 1999)
	check(t, append(examples,
		example{"after a year of no end", cells(",", "15-Jan-24"), Options{Schema: schemaOf(t, cells(",", "0001-01-01", "9999-12-31"), y)}, shown("d", "2024-01-15"), ""},
		example{"far apart", cells(",", "15-Jan-20", "15-Jan-70"), y, "error~century", ""},
		example{"beside full years", cells(",", "15-Jan-1955", "15-Jan-45"), y, shown("d", "1955-01-15", "1945-01-15"), ""},
		example{"new rows", cells(",", "15-Jan-45"), Options{Schema: schemaOf(t, cells(",", births...), y)}, shown("d", "1945-01-15"), ""},
	))
}

func TestMissingCodes(t *testing.T) {
	coded := Options{Target: "y", Missing: []string{"-999", "Refused"}}
	ages := strings.Fields("31 45 52 28 67 39 44")
	check(t, []example{
		{"SPSS and Stata", cells(",", "1", "#NULL!", ".a", ".z"), Options{Target: "y"}, shown("n", "1", "_", "_", "_"), ""},
		{"numbers", cells(",", "1", "-999", "-999.0", "refused"), coded, shown("n", "1", "_", "_", "_"), ""},
		{"decimal commas", cells(";", "1,5", "-999,0"), coded, shown("n", "1.5", "_"), ""},
		{"levels", cells(",", "a", "-999", "Refused"), coded, shown("c", "a", "_", "_"), ""},
		{"booleans", cells(",", "-999", "yes", "no"), coded, shown("b", "_", "1", "0"), ""},
		{"dates", cells(",", "-999", "2024-01-02"), coded, shown("d", "_", "2024-01-02"), ""},
		{"remembered", cells(",", "-999"), Options{Schema: schemaOf(t, cells(",", "1"), coded)}, shown("n", "_"), ""},
		{"LIBSVM", "1 1:-999 2:5\n", Options{Missing: coded.Missing}, "2 from 1 > label | 0:NaN 1:5 > 1", ""},
		{"not listed", cells(",", append(ages, "refused")...), Options{Target: "y"}, "error~line 9~Missing", ""},
	})
	for more, want := range map[string]string{"999 999": "[999 comes", "-9 -9": "-9 comes", "-999 -999 999 999": "-999 comes", "999": "", "90 90": "", "0 0": ""} {
		_, notes := outcome(t, cells(",", append(strings.Fields(more), ages...)...), Options{Target: "y"})
		if !strings.Contains(notes, want) || want == "" && strings.Contains(notes, "Missing") {
			t.Errorf("with %s: notes %q", more, notes)
		}
	}
}

func TestRowsWithNoLabel(t *testing.T) {
	y, drop := Options{Target: "y"}, Options{Target: "y", DropUnlabelled: true, Weights: "w", Text: []string{"t"}}
	labels := func(list string) string { return "x,y\n1," + strings.ReplaceAll(list, " ", "\n1,") + "\n" }
	read := func(list string) string { return "x:n > y | 1 > " + strings.ReplaceAll(list, " ", " | 1 > ") }
	check(t, []example{
		{"NA", labels("yes NA no"), y, read("yes _ no"), "Categorical"},
		{"NA among words", labels("ham NA spam NaN"), y, read("ham _ spam _"), "2 rows"},
		{"North America", labels("EU NA"), Options{Target: "y", Categorical: []string{"y"}}, read("EU NA"), ""},
		{"a known class", labels("NA"), Options{Schema: schemaOf(t, labels("EU NA"), Options{Target: "y", Categorical: []string{"y"}})}, read("NA"), ""},
		{"None as a grade", labels("None Mild Severe"), y, read("None Mild Severe"), ""},
		{"None from Python", labels("True False None"), y, read("True False _"), ""},
		{"signs", labels("+ -"), y, read("+ -"), ""},
		{"dropped", "t,w,y\na,,\nb,2,1\nc,3,NA\nd,4,0\n", drop, "t:t > y | b > 1 w2 | d > 0 w4", "left out 2 rows"},
		{"lines after a drop", "t,w,y\na,1,\n\nb,2,1\nc,3,\nd,4,0\ne,-1,0\n", drop, "error~line 7", ""},
		{"all dropped", "t,w,y\na,1,\n", drop, "error~no row has a label", ""},
		{"LIBSVM", "1:2\n1 2:3\n", Options{DropUnlabelled: true}, "2 from 1 > label | 1:3 > 1", "left out 1 row"},
	})
}
