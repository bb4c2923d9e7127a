package expit_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each Go block in the docs must stand, word for word, in a file that is compiled; and each link must lead somewhere.
func TestDocsQuoteCompiledCode(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var code strings.Builder
	pages := map[string]string{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && (ext == ".go" || ext == ".md") {
			var text []byte
			if text, err = os.ReadFile(path); ext == ".go" {
				code.WriteString(words(string(text)))
			} else {
				pages[path] = string(text)
			}
		}
		return err
	})
	if err != nil || pages["README.md"] == "" {
		t.Fatalf("no README: %v", err)
	}
	blocks, links := regexp.MustCompile("(?s)```go\r?\n(.*?)```"), regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	for path, text := range pages {
		for _, block := range blocks.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(code.String(), words(block[1])) {
				t.Errorf("%s has a block that no Go file has:\n%s", path, block[1])
			}
		}
		for _, link := range links.FindAllStringSubmatch(blocks.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
