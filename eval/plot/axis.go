package plot

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// An axis is a range of values, and how to mark it. The zero value is empty.
type axis struct {
	min, max float64
	set      bool
	exact    bool // no room is added at the ends
	log      bool
	whole    bool     // ticks are whole numbers
	dates    bool     // values are days since 1970
	names    []string // stand at 0, 1 and so on, in place of ticks
}

// drawable is false for what would overflow on its way to the canvas.
func drawable(v float64) bool { return math.Abs(v) < 1e150 }

func (a *axis) include(values ...float64) {
	for _, v := range values {
		switch {
		case !drawable(v) || a.log && v <= 0:
		case a.set:
			a.min, a.max = min(a.min, v), max(a.max, v)
		default:
			a.min, a.max, a.set = v, v, true
		}
	}
}

// padded returns the range to show, which is never a single point.
func (a axis) padded() (lo, hi float64) {
	if lo, hi = a.min, a.max; a.log && !a.set {
		return 1, 10
	} else if a.log {
		lo, hi = math.Log(lo), math.Log(hi)
	}
	room := 0.04 * (hi - lo)
	if size := max(math.Abs(lo), math.Abs(hi)); hi-lo <= 1e-12*size+1e-300 {
		room = max(0.5, size/100)
	} else if a.exact {
		room = 0
	}
	if a.log {
		return max(math.Exp(lo-room), math.SmallestNonzeroFloat64), math.Exp(hi + room)
	}
	return lo - room, hi + room
}

// fix settles the range, so that a background can fill it.
func (a *axis) fix() {
	a.min, a.max = a.padded()
	a.set, a.exact = true, true
}

// at returns the value at a share of the range.
func (a axis) at(share float64) float64 { return a.min + share*(a.max-a.min) }

func (a axis) apply(to *plot.Axis, l *lettering, label string, length, nameRoom vg.Length) {
	to.Min, to.Max = a.padded()
	to.Padding, to.Color, to.Width = 0, rule, 0.75
	to.Tick.Color, to.Tick.Width, to.Tick.Length = rule, 0.75, 3
	to.Label.Text, to.Label.Padding = l.fit(label, 10, length), 4
	for style, size := range map[*draw.TextStyle]vg.Length{&to.Label.TextStyle: 10, &to.Tick.Label: 9} {
		plain := l.style(size, ink)
		style.Font, style.Handler, style.Color = plain.Font, l, ink
	}
	ticks := a.ticks(to.Min, to.Max, min(max(float64(length)/32, 3), 7))
	if a.names != nil {
		ticks = nil
		for i, name := range a.names {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: l.fit(name, 9, nameRoom)})
		}
	}
	if to.Tick.Marker = plot.ConstantTicks(ticks); a.log {
		to.Scale = plot.LogScale{}
	}
}

// widest is the width of the axis's longest tick label.
func widest(a *plot.Axis) (width vg.Length) {
	for _, t := range a.Tick.Marker.Ticks(a.Min, a.Max) {
		width = max(width, a.Tick.Label.Width(t.Label))
	}
	return width
}

// uncrowd leaves out ticks of a horizontal axis until their labels stand apart.
func uncrowd(a *plot.Axis, length vg.Length) {
	all := a.Tick.Marker.Ticks(a.Min, a.Max)
	every := 1 + int(vg.Length(len(all))*(widest(a)+10)/max(length, 1))
	var kept plot.ConstantTicks
	for run := range slices.Chunk(all, every) {
		kept = append(kept, run[0])
	}
	a.Tick.Marker = kept
}

// ticks returns about so many round values. Gonum's own take no account of an axis's length.
func (a axis) ticks(lo, hi, count float64) (ticks []plot.Tick) {
	if decades := math.Log10(hi) - math.Log10(lo); a.log && decades >= 1 {
		step, factors := math.Ceil(decades/(count+1)), []float64{1}
		if decades < 2.5 {
			step, factors = 1, []float64{1, 3}
		}
		for e := math.Floor(math.Log10(lo)/step) * step; e <= math.Log10(hi); e += step {
			for _, f := range factors {
				if v := f * math.Pow(10, e); lo <= v && v <= hi {
					ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 5, 64)})
				}
			}
		}
		return ticks
	}
	step := math.Pow(10, math.Floor(math.Log10((hi-lo)/count)))
	switch ratio := (hi - lo) / count / step; {
	case ratio > 7:
		step *= 10
	case ratio > 3.2:
		step *= 5
	case ratio > 1.4:
		step *= 2
	}
	if a.whole {
		step = max(step, 1)
	}
	for k := math.Ceil(lo/step - 1e-9); k <= hi/step+1e-9; k++ {
		v := k*step + 0
		label := strconv.FormatFloat(v, 'g', 13, 64)
		if rounded, _ := strconv.ParseFloat(label, 64); step >= 1e6 {
			label = strconv.FormatFloat(rounded, 'g', -1, 64)
		}
		if layout := time.DateOnly; a.dates {
			if step < 1 {
				layout = "01-02 15:04"
			}
			label = time.Unix(int64(math.Round(v*86400)), 0).UTC().Format(layout)
		}
		ticks = append(ticks, plot.Tick{Value: min(max(v, lo), hi), Label: label})
	}
	return ticks
}
