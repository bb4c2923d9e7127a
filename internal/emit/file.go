package emit

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// WriteFile replaces a file whole or not at all. One that was there keeps its
// permissions, and a new one gets those that os.Create would give it.
func WriteFile(path string, content []byte) error {
	mode, err := permissions(path)
	if err == nil {
		err = atomicwriter.WriteFile(path, content, mode)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// Save is WriteFile for what write makes, unless that fails. A fault of the file is given the prefix.
func Save(prefix, path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if err := WriteFile(path, content.Bytes()); err != nil {
		return fmt.Errorf("%s%w", prefix, err)
	}
	return nil
}

// permissions returns the mode to save path with. Atomicwriter ignores the umask, and a process
// can read its umask only by changing it for all threads, so an empty file shows what a new one gets.
func permissions(path string) (os.FileMode, error) {
	if old, err := os.Stat(path); err == nil {
		return old.Mode().Perm(), nil
	}
	probe, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, errors.Unwrap(err) // the probe's name would mean nothing to the user
	}
	info, err := probe.Stat()
	if err := errors.Join(err, probe.Close(), os.Remove(probe.Name())); err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}
