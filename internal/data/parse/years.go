package parse

import (
	"math"
	"time"

	"github.com/expit-go/expit/internal/advice"
	"github.com/expit-go/expit/internal/data/table"
)

// years are what a column's dates show of their century.
type years struct {
	short  count     // dates with a two-digit year
	digits [100]bool // which those are
	// The dates with a full year, in days.
	full             int
	earliest, latest float64
}

func yearOf(days float64) int { return time.Unix(int64(math.Floor(days*86400)), 0).UTC().Year() }

// hasFullYear reports whether a date has four digits in a row before its time.
func hasFullYear(date string) bool {
	digits := 0
	for i := 0; i < len(date) && date[i] != ':' && digits < 4; i++ {
		digits++
		if date[i]-'0' > 9 {
			digits = 0
		}
	}
	return digits == 4
}

func (y *years) add(days float64, text string, at *spot) {
	if hasFullYear(text) {
		y.addFull(1, days, days)
		return
	}
	y.short.add(1, at, text)
	y.digits[yearOf(days)%100] = true
}

func (y *years) addFull(n int, earliest, latest float64) {
	if y.full == 0 {
		y.earliest, y.latest = earliest, latest
	}
	if earliest < y.earliest {
		y.earliest = earliest
	}
	if latest > y.latest {
		y.latest = latest
	}
	y.full += n
}

func (y *years) merge(z *years) {
	if z.full > 0 {
		y.addFull(z.full, z.earliest, z.latest)
	}
	y.short.merge(z.short)
	for d, seen := range z.digits {
		y.digits[d] = y.digits[d] || seen
	}
}

// span returns the first and last year of the reading that puts the dates closest
// together. It is in doubt if another reading does nearly as well.
func (y *years) span() (first, last int, doubt bool) {
	const (
		leastGap   = 10   // years that must be absent, for the others to have a beginning and an end
		latestEnd  = 2049 // as in RFC 5280
		recentYear = 1930 // years that run from before this past 1950 may as well start today
	)
	if y.short.n == 0 {
		return yearOf(y.earliest), yearOf(y.latest), false
	}
	seen := y.digits
	for year := yearOf(y.earliest); y.full > 0 && year <= yearOf(y.latest); year++ {
		seen[(year+100)%100] = true
	}
	var gap, second, end int // the two longest steps from one year to the next, and where the longest starts
	for d := range seen {
		step := 1
		for seen[d] && !seen[(d+step)%100] {
			step++
		}
		if step > gap {
			gap, second, end = step, gap, d
		} else {
			second = max(second, step)
		}
	}
	last = table.FullYear(end, latestEnd-99)
	if y.full > 0 {
		last = table.FullYear(end, yearOf(y.latest))
	}
	first = last - 100 + gap
	// In 24-01-31 the day would pass for the year: then the years are those of a month's days.
	days := first >= 2001 && first <= 2003 && (last == 2030 || last == 2031)
	startsToday := first < recentYear && last < 1969
	noEnd := gap <= leastGap || gap < 2*second
	return first, last, noEnd || first < 1000 || y.full == 0 && (days || startsToday)
}

// judgeYears settles the century of two-digit years. It reports whether the last pass took another.
func (*plan) judgeYears(c *column) (changed bool, err error) {
	y := &c.total.years
	c.ShortYears = y.short.n > 0
	if c.yearsChosen || y.short.n+y.full == 0 {
		return false, nil
	}
	first, last, doubt := y.span()
	if doubt {
		return false, c.errorAt(y.short.first, "has a two-digit year, and the other dates do not tell its century; write the years in full, or set %s", setting("FirstYear"))
	}
	if last-first >= 100 || first < 1000 { // such dates say nothing of two-digit years in new rows
		c.FirstYear = 0
		return false, nil
	}
	was := c.FirstYear
	c.FirstYear = (first+last+1)/2 - 50 // which leaves room for new rows on both sides
	for d, seen := range y.digits {
		changed = changed || seen && table.FullYear(d, was) != table.FullYear(d, c.FirstYear)
	}
	if c.ShortYears {
		c.note = advice.Notef("column %q has two-digit years, which are read as %d to %d; set %s for another century", c.Name, first, last, setting("FirstYear"))
	}
	return changed, nil
}
