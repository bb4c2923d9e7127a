package parse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/expit-go/expit/internal/advice"
)

// decoderOf finds an encoding by its name, in which case and punctuation do not matter. UTF-8 has no decoder. The
// indexes of x/text do this too, but their tables would be linked into a program that only scores.
func decoderOf(name string) (transform.Transformer, error) {
	bare := strings.NewReplacer(" ", "", "-", "", "_", "", "(ignore bom)", "", "ibm code page", "cp", "ibm", "cp", "windows", "cp")
	key := func(name string) string { return bare.Replace(strings.ToLower(name)) }
	aliases := map[string]string{
		"latin1": "iso88591", "latin2": "iso88592", "latin9": "iso885915", "macroman": "macintosh",
		"cp932": "shiftjis", "sjis": "shiftjis", "cp936": "gbk", "gb2312": "gbk", "cp949": "euckr", "cp950": "big5",
	}
	wanted := cmp.Or(aliases[key(name)], key(name))
	if wanted == "utf8" {
		return nil, nil
	}
	for _, page := range codePages[:] {
		if key(page.name) == wanted {
			return codePage{last: []rune(page.last)}, nil
		}
	}
	for _, charset := range slices.Concat(unicode.All, japanese.All, korean.All, simplifiedchinese.All, traditionalchinese.All) {
		if key(fmt.Sprint(charset)) == wanted {
			return charset.NewDecoder(), nil
		}
	}
	return nil, advice.Errorf("%s is %q, which is not a known name such as windows-1252, iso-8859-2, shift_jis or gbk", setting("Encoding"), name)
}
