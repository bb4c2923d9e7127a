// Package testfile finds the data files that tests read.
package testfile

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// Shipped returns the path of a file in the repository's testdata folder.
func Shipped(name string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "testdata", name)
}

// External returns the path of a reference file that cannot be shipped, such as
// "classic/SAheart.csv". It skips the test unless EXPIT_DATA names their folder, and
// then fails it if the file is not there.
func External(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("EXPIT_DATA")
	if dir == "" {
		t.Skipf("needs %s: set EXPIT_DATA to the folder of reference data sets", name)
	}
	path := filepath.Join(dir, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("EXPIT_DATA lacks a reference set: %v", err)
	}
	return path
}

// Racing reports whether the race detector is on. A sync.Pool then drops what it is given, so allocations cannot be counted.
func Racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
