package models_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/expit-go/expit/data"
	"github.com/expit-go/expit/models"
	"github.com/expit-go/expit/optimizers"
)

// TestFullDisk runs itself in a child with mounts of its own, where a small disk can be made.
func TestFullDisk(t *testing.T) {
	disk := os.Getenv("EXPIT_SMALL_DISK")
	if disk == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestFullDisk$", "-test.v")
		child.Env = append(os.Environ(), "EXPIT_SMALL_DISK="+t.TempDir())
		child.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		out, err := child.CombinedOutput()
		if child.ProcessState == nil || strings.Contains(string(out), "--- SKIP") {
			t.Skipf("cannot mount a small disk: %v %s", err, out)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64k"); err != nil {
		t.Skip(err)
	}
	full := func(what string, err error, place string, files int) {
		t.Helper()
		if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), place) {
			t.Errorf("%s: error %v, want one of a full disk at %s", what, err, place)
		}
		if left := must(os.ReadDir(disk)); len(left) != files {
			t.Errorf("%s left %v", what, left)
		}
	}
	_, err := data.Read(strings.NewReader(longText(10_000, false)), data.Options{Target: "y", MaxMemory: 1, TempDir: disk})
	full("the cache", err, disk, 0)

	path, ballast := filepath.Join(disk, "fit.checkpoint"), filepath.Join(disk, "ballast")
	l := models.Logistic{Optimizer: optimizers.Adam{Batch: 32}, Stop: optimizers.Stop{Steps: 10}}
	want := must(l.Fit(t.Context(), longSet()))
	l.Checkpoint = models.Checkpoint{Path: path, Resume: true, Every: time.Nanosecond}
	l.Progress = func(step int, _ float64) {
		if step == 4 {
			_ = os.WriteFile(ballast, make([]byte, 1<<20), 0o600)
		}
	}
	m, err := l.Fit(t.Context(), longSet())
	if full("the checkpoint", err, path, 2); m != nil {
		t.Error("there is a model")
	}
	full("the model", want.SaveFile(filepath.Join(disk, "model")), filepath.Join(disk, "model"), 2)

	// The last checkpoint that had room is whole.
	must(0, os.Remove(ballast))
	sameResult(t, must(l.Fit(t.Context(), longSet())), want, true)
}
