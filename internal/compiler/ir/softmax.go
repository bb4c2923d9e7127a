package ir

// Softmax returns eᵛ / Σ eᵛ over all of v, and log Σ eᵛ.
func (b *Builder) Softmax(v Value) (p, logSum Value) {
	p, _, logSum = b.SoftmaxAlong(v, b.Size(v), 1)
	return p, logSum
}

// SoftmaxAlong is Softmax along the middle axis of v, seen as outer×k×inner, and also
// gives log p. The largest number is subtracted first, so nothing overflows.
func (b *Builder) SoftmaxAlong(v Value, k, inner int) (p, logP, logSum Value) {
	outer := b.Size(v) / (k * inner)
	top := b.Reduce(MaxAxis, v, outer, k, inner)
	below := b.Sub(v, b.repeatAlong(top, k, inner))
	e := b.Map(Exp, below)
	sum := b.Reduce(SumAxis, e, outer, k, inner)
	log := b.Map(Log, sum)
	return b.Div(e, b.repeatAlong(sum, k, inner)), b.Sub(below, b.repeatAlong(log, k, inner)), b.Add(log, top)
}

// repeatAlong gives back to v the middle axis that Reduce took.
func (b *Builder) repeatAlong(v Value, k, inner int) Value {
	return b.Gather(v, Table(k*b.Size(v), func(i int) int { return i/(k*inner)*inner + i%inner }))
}

// LogOdds turns the scores of two classes into their difference, and leaves any others alone.
func (b *Builder) LogOdds(scores Value) Value {
	if b.Size(scores) != 2 {
		return scores
	}
	return b.Sub(b.Slice(scores, 1, 2), b.Slice(scores, 0, 1))
}
