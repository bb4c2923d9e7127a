package table

// HasOffset reports whether the rows have offsets.
func (t *Table) HasOffset() bool {
	return t.Schema().OffsetName != "" || t.offset != nil || t.Memory() != nil && t.Memory().Offset != nil
}
