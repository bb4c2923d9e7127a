package parse

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

func TestCodePagesDecodeAsCharmapDoes(t *testing.T) {
	all := make([]byte, 256)
	for b := range all {
		all[b] = byte(b)
	}
	text := strings.Repeat(string(all), 20) // more than a decoder's buffer holds
	for _, page := range charmap.All {
		decoder, err := decoderOf(fmt.Sprint(page))
		if err != nil {
			t.Fatal(err)
		}
		want, _ := page.NewDecoder().String(text)
		if got, _, err := transform.String(decoder, text); err != nil || got != want {
			t.Errorf("%v is decoded differently (%v)", page, err)
		}
	}
}
