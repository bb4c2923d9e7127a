package parse

import "strings"

// A dictionary numbers a category's different texts in the order in which they are met.
type dictionary struct {
	codes   map[string]int32
	levels  []level
	mapping []float64
}

type level struct {
	text     string
	n        int
	line     int // of the first
	document int // the file of the first
}

func (d *dictionary) reset() {
	clear(d.codes)
	d.levels = d.levels[:0]
}

// add counts a text, which need only stay valid until the dictionary is merged into another.
func (d *dictionary) add(text string, line int) int32 {
	code, ok := d.codes[text]
	if !ok {
		code = d.insert(level{text: text, line: line})
	}
	d.levels[code].n++
	return code
}

func (d *dictionary) insert(l level) int32 {
	if d.codes == nil {
		d.codes = map[string]int32{}
	}
	code := int32(len(d.levels))
	d.codes[l.text], d.levels = code, append(d.levels, l)
	return code
}

// merge adds the texts of a part, and returns the code that each of its codes becomes.
func (d *dictionary) merge(part *dictionary, document int) []float64 {
	d.mapping = d.mapping[:0]
	for _, l := range part.levels {
		code, ok := d.codes[l.text]
		if !ok {
			code = d.insert(level{text: strings.Clone(l.text), line: l.line, document: document})
		}
		d.levels[code].n += l.n
		d.mapping = append(d.mapping, float64(code))
	}
	return d.mapping
}

func (d *dictionary) texts() []string {
	texts := make([]string, len(d.levels))
	for i, l := range d.levels {
		texts[i] = l.text
	}
	return texts
}
