package advice

import "strings"

// A Note is a remark that may name settings. It is plain data: its text, with a
// mark on both sides of each setting.
type Note string

// mark is in no path, and is escaped in quoted text.
const mark = "\x00"

// Notef is Errorf for a note.
func Notef(format string, args ...any) Note {
	return Note(Word(Errorf(format, args...), func(s Setting) string { return mark + string(s) + mark }))
}

// Word returns the text of the note with each Setting as spell gives it.
func (n Note) Word(spell func(Setting) string) string {
	parts := strings.Split(string(n), mark)
	for k := 1; k < len(parts); k += 2 {
		parts[k] = spell(Setting(parts[k]))
	}
	return strings.Join(parts, "")
}

// String spells the settings as a Go programmer would write them.
func (n Note) String() string { return strings.ReplaceAll(string(n), mark, "") }
