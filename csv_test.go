package expit

import "testing"

func TestCSVCellStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"fraud": "fraud", "-1": "-1", "+1": "+1", "-2.5e-3": "-2.5e-3", "-": "-", "<=50K": "<=50K", "-1,5": `"-1,5"`,
		"=1+1": "'=1+1", "-1+cmd": "'-1+cmd", "+A1": "'+A1", "@SUM(A1)": "'@SUM(A1)", "-Inf": "'-Inf", " =A1": "' =A1", "＝A1": "'＝A1",
		"\t=A1": "\"'\t=A1\"", "a;b": `"a;b"`, `say "x"`: `"say ""x"""`, "\x1b[2J": `\u001b[2J`, "a\rb": `a\u000db`,
	} {
		if got := csvCell(text); got != want {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
}
