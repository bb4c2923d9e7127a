package table

import "math"

// MaxClasses is the most different labels that a classifier takes.
const MaxClasses = 10000

// maxFractions is the most different labels that are counted once one of them
// is not a whole number.
const maxFractions = 32

// TargetStats describe a target.
type TargetStats struct {
	// Labels lists every label that occurs, even in rows of weight 0.
	Labels []Label
	// Many is set if there are too many numbers to be classes. Labels then has only some.
	Many bool
	// Unlabelled counts the rows with no label, whatever their weight.
	Unlabelled int
}

// A Label is one value of a target.
type Label struct {
	Cell   float64 // as in Chunk.Y
	Weight float64
}

type labelTally struct {
	target *Target
	stats  TargetStats // without the small labels
	// Most labels are small whole numbers, which need no look-up. Entry k is for k-1.
	weights   [256]float64
	seen      [256]bool
	others    map[float64]int // places in stats.Labels
	fractions bool
}

func (l *labelTally) add(p Piece) {
	if l.target == nil || p.Y == nil {
		return
	}
	ys, ws, pick := p.Y, p.W, p.Pick
	for i := range p.N {
		if pick != nil {
			i = int(pick[i])
		}
		y, w := ys[i], 1.0
		if ws != nil {
			w = ws[i]
		}
		if k := uint8(int(y) + 1); smallLabels[k] == y {
			l.weights[k] += w
			l.seen[k] = true
		} else if math.IsNaN(y) {
			l.stats.Unlabelled++
		} else if !l.stats.Many {
			l.addOther(y, w)
		}
	}
}

var smallLabels = func() (labels [256]float64) {
	for k := range labels {
		labels[k] = float64(k - 1)
	}
	return labels
}()

func (l *labelTally) addOther(y, w float64) {
	at, ok := l.others[y]
	if !ok {
		if at = len(l.stats.Labels); at == 0 {
			l.others = map[float64]int{}
		}
		l.others[y], l.stats.Labels = at, append(l.stats.Labels, Label{Cell: y})
		l.fractions = l.fractions || y != math.Trunc(y)
		l.stats.Many = l.target.Levels == nil && (at >= MaxClasses || l.fractions && at >= maxFractions)
	}
	l.stats.Labels[at].Weight += w
}

func (l *labelTally) finish() TargetStats {
	for k, seen := range l.seen {
		if seen {
			l.stats.Labels = append(l.stats.Labels, Label{smallLabels[k], l.weights[k]})
		}
	}
	return l.stats
}
