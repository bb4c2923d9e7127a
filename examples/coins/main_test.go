package main

import (
	"strings"
	"testing"
)

// The intervals are SciPy's.
func TestTable(t *testing.T) {
	const want = `flips  heads     ML    MAP  95% interval
    1      1  1.000  0.600  0.223 to 0.882
    2      2  1.000  0.667  0.290 to 0.901
    4      3  0.750  0.625  0.299 to 0.863
    8      6  0.750  0.667  0.386 to 0.861
   16     11  0.688  0.650  0.430 to 0.819
   32     21  0.656  0.639  0.475 to 0.775
`
	var out strings.Builder
	if err := run(&out); err != nil || out.String() != want {
		t.Errorf("error %v, table\n%s", err, out.String())
	}
}
