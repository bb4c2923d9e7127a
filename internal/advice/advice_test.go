package advice

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestWordSpellsSettingsAndNothingElse(t *testing.T) {
	inner := Errorf("column %q: %w; set %s", "Text", io.EOF, Setting("Text"))
	err := errors.Join(fmt.Errorf("Text.csv: %w", Errorf("%w, or %s", inner, Setting("Ignore"))), io.ErrClosedPipe)
	const library = "Text.csv: column \"Text\": EOF; set Text, or Ignore\nio: read/write on closed pipe"
	const command = "Text.csv: column \"Text\": EOF; set --text, or --ignore\nio: read/write on closed pipe"
	if got := err.Error(); got != library {
		t.Errorf("the library says %q", got)
	}
	if got := Word(err, func(s Setting) string { return "--" + strings.ToLower(string(s)) }); got != command {
		t.Errorf("the command says %q", got)
	}
	if !errors.Is(err, io.EOF) {
		t.Error("the cause is lost")
	}
}
