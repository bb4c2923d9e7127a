package emit

import (
	"fmt"
	"os"

	"github.com/moby/sys/atomicwriter"
)

// WriteFile replaces a file whole or not at all. One that was there keeps its permissions.
func WriteFile(path string, content []byte) error {
	mode := os.FileMode(0o644)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	if err := atomicwriter.WriteFile(path, content, mode); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}
