package encode

// Derive returns a copy of e as edit leaves it. The copy shares e's slices, so
// edit must replace those that it wants changed.
func (e *Encoding) Derive(edit func(*Encoding)) *Encoding {
	derived := *e
	edit(&derived)
	derived.layout = derived.lay()
	return &derived
}
