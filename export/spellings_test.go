package export

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/expit-go/expit/internal/data/encode"
	"github.com/expit-go/expit/internal/data/table"
)

// sameSpellings takes each text for a level, and holds its pattern to the encoding on all texts.
func sameSpellings(t *testing.T, texts []string) {
	t.Helper()
	for _, in := range []*encode.Input{{}, {ExactCase: true}} {
		spell, keys, done := newSpeller(in), make([]string, len(texts)), map[string]bool{}
		for i, text := range texts {
			keys[i] = in.Key(text)
		}
		for i, level := range texts {
			if done[keys[i]] {
				continue
			}
			done[keys[i]] = true
			source, err := spell.level(level)
			if err != nil {
				t.Fatal(err)
			}
			pattern := regexp.MustCompile("^(?:" + source + ")$")
			for k, text := range texts {
				if got, want := pattern.MatchString(text), keys[k] == keys[i]; got != want {
					t.Fatalf("exact case %v: level %+q takes %+q: %v in the export, %v in the encoding", in.ExactCase, level, text, got, want)
				}
			}
		}
	}
}

func TestSpellingsAgreeWithTheEncoding(t *testing.T) {
	sameSpellings(t, []string{
		"Mr", "mr.", "MR．", "mr..", "café", "cafe\u0301.", "v1", "v1.", "7", "7.", "7.0", "７", "７.０", "7．0", "-7.00", "-7", ".", "U.S.", "u.s", "mW", "MW",
		"Việt", "Viê\u0323t", "Viẹ\u0302t", "Vie\u0302\u0323t", "VIE\u0323\u0302T", "Viêt",
		"İzmir", "I\u0307zmir", "i\u0307zmir", "izmir", "IZMIR", "ızmir", "ǰ", "J\u030c", "j\u030c",
		"한", "하\u11ab", "\u1112\u1161\u11ab", "하", "Å", "\u212b", "a\u030a", "\u0958", "\u0915\u093c", "a b", "a\u00a0b", "a\u2000b", "[a]", `\d`,
	})
}

// Texts from a small alphabet are often forms of each other.
func TestRandomSpellingsAgreeWithTheEncoding(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{
		"eEêÊẹẸệỆếｅ\u0302\u0323\u0301\u0341", "iIİıíÍịỊï\u0307\u0301\u0323\u0308\u0344", "αΑάάᾳᾼᾴιΙ\u1fbe\u0345\u0301\u0313",
		"\u1100\u1161\u11a8가각", "שּשׁשּׁש\u05bc\u05c1\u05b8", "\u0dd9\u0dcf\u0dca\u0ddc\u0ddd\u0dda\u0f71\u0f72\u0f73", "kK\u212aḱ\u0301.．", "07７０.．-－",
	} {
		runes, texts := []rune(alphabet), make([]string, 600)
		for i := range texts {
			for range 1 + rng.IntN(3) {
				texts[i] += string(runes[rng.IntN(len(runes))])
			}
		}
		sameSpellings(t, texts)
	}
}

func TestMissingCodesAgreeWithTheEncoding(t *testing.T) {
	codes := []string{"refused", "#NULL!", "-999", "0.5", "99"}
	pattern, missing := regexp.MustCompile("^(?:"+missingPattern(codes)+")$"), table.NewMissingCodes(codes)
	for _, text := range strings.Fields("REFUSED refused. ｒefused #null! -999 -999.00 -0999 999 -999.5 .5 +0.50 5 99. +99 990 9") {
		if got, want := pattern.MatchString(text), missing.Has(text); got != want {
			t.Errorf("%q is missing: %v in the export, %v in the encoding", text, got, want)
		}
	}
}

func TestLetterWithTooManyMarksIsRefused(t *testing.T) {
	_, err := newSpeller(&encode.Input{Name: "nick"}).level("z" + strings.Repeat("\u0301\u0323", 20))
	if err == nil || !strings.Contains(err.Error(), `column "nick"`) {
		t.Errorf("got %v", err)
	}
}
