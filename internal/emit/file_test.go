//go:build unix

package emit

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestNewFileRespectsTheUmaskAndOldOneKeepsItsMode(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	for umask, mode := range map[int]os.FileMode{0o077: 0o600, 0o027: 0o640, 0o022: 0o644, 0o002: 0o664} {
		syscall.Umask(umask)
		path := filepath.Join(t.TempDir(), "model")
		for _, want := range []os.FileMode{mode, 0o604} {
			if err := WriteFile(path, []byte("text")); err != nil {
				t.Fatal(err)
			}
			if info, err := os.Stat(path); err != nil || info.Mode() != want {
				t.Errorf("umask %03o: got %v and error %v, want %v", umask, info.Mode(), err, want)
			}
			if err := os.Chmod(path, 0o604); err != nil {
				t.Fatal(err)
			}
		}
		if files, err := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("the folder holds %v, error %v", files, err)
		}
	}
}

func TestMissingFolder(t *testing.T) {
	if err := WriteFile(filepath.Join(t.TempDir(), "none", "model"), []byte("text")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
