package export

import (
	"regexp"
	"testing"

	"github.com/expit-go/expit/internal/data/encode"
)

func TestSpellingsAgreeWithTheEncoding(t *testing.T) {
	in := &encode.Input{}
	texts := []string{"Mr", "mr.", "MR．", "mr..", "café", "cafe\u0301.", "v1", "v1.", "7", "7.", "7.0", ".", "U.S.", "u.s"}
	for _, level := range texts {
		pattern := regexp.MustCompile("^(?:" + spellings(in, level) + ")$")
		for _, text := range texts {
			if got, want := pattern.MatchString(text), in.Key(text) == in.Key(level); got != want {
				t.Errorf("level %q takes %q: %v in the export, %v in the encoding", level, text, got, want)
			}
		}
	}
}
