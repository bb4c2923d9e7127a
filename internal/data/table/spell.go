package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Text spells a cell of the target as the user did. A missing label is empty.
func (t *Target) Text(cell float64) string {
	switch {
	case math.IsNaN(cell):
		return ""
	case t.Levels != nil:
		return t.Levels[int(cell)]
	}
	if s, ok := t.Spellings[cell]; ok {
		return s
	}
	return FormatNumber(cell)
}

// FormatNumber spells a number exactly, and a whole one without an exponent.
func FormatNumber(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e18 {
		return strconv.FormatInt(int64(v), 10)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Text spells a cell of any kind but Text. A missing one is empty.
func (c *Column) Text(cell float64) string {
	switch {
	case math.IsNaN(cell):
		return ""
	case c.Kind == Category, c.Kind == Boolean && len(c.Levels) == 2:
		return c.Levels[int(cell)]
	case c.Kind == Boolean:
		return strconv.FormatBool(cell != 0)
	case c.Kind == Date && cell == math.Trunc(cell):
		return time.Unix(int64(cell)*86400, 0).UTC().Format(time.DateOnly)
	case c.Kind == Date:
		return time.UnixMilli(int64(math.Round(cell * 86400e3))).UTC().Format(time.RFC3339Nano)
	}
	return FormatNumber(cell)
}

// ParseLabel reads a label or level that is a plain, finite number. Any other gives NaN.
func ParseLabel(s string) (value float64, ok bool) {
	s = strings.TrimSpace(s)
	if s != "" && strings.Trim(s, "0123456789+-.eE") == "" {
		if v, err := strconv.ParseFloat(s, 64); err == nil {
			return v, true
		}
	}
	return math.NaN(), false
}

// List quotes the first few of some texts, for a message.
func List(texts []string) string { return ListUpTo(6, texts) }

// ListUpTo is List for so many.
func ListUpTo(shown int, texts []string) string {
	quoted := make([]string, min(len(texts), shown))
	for k := range quoted {
		quoted[k] = fmt.Sprintf("%.60q", texts[k])
	}
	if len(texts) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(texts)-shown)
	}
	return strings.Join(quoted, ", ")
}
