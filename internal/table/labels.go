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
	// Gaps is set if a row has no label, whatever its weight.
	Gaps bool
}

// A Label is one value of a target.
type Label struct {
	Cell   float64 // as in Chunk.Y
	Weight float64
}

type labelTally struct {
	TargetStats
	target    *Target
	small     [256]int32 // 1 + the place in Labels of each whole number from -1
	others    map[float64]int32
	fractions bool
}

func (l *labelTally) add(p Piece) {
	if l.target == nil || p.Y == nil {
		return
	}
	for r := range p.Len() {
		i := p.Stored(r)
		y, at := p.Y[i], int32(0)
		k := int(y) + 1
		small := uint(k) < uint(len(l.small)) && float64(k-1) == y
		switch {
		case small:
			at = l.small[k]
		case math.IsNaN(y):
			l.Gaps = true
			continue
		case l.Many:
			continue
		default:
			at = l.others[y]
		}
		if at == 0 {
			l.Labels = append(l.Labels, Label{Cell: y})
			if at = int32(len(l.Labels)); small {
				l.small[k] = at
			} else {
				l.addOther(y, at)
			}
		}
		l.Labels[at-1].Weight += p.Weight(i)
	}
}

func (l *labelTally) addOther(y float64, at int32) {
	if l.others == nil {
		l.others = map[float64]int32{}
	}
	l.others[y] = at
	l.fractions = l.fractions || y != math.Trunc(y)
	l.Many = l.target.Levels == nil && (at > MaxClasses || l.fractions && at > maxFractions)
}
