package rows

import "testing"

// Rows × draws is past 32 bits.
func TestSpreadDrawsOneRowFromEachStretch(t *testing.T) {
	const draws, stretch = 50_000, 40
	for i, row := range Spread(draws*stretch, draws, 1) {
		if row/stretch != i {
			t.Fatalf("draw %d is row %d", i, row)
		}
	}
}
