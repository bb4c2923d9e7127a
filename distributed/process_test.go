//go:build linux

package distributed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"

	"github.com/expit-go/expit/data"
)

// usePrismProcess builds Prism and the loader of Beam's worker containers, and makes that Prism the runner.
// It returns the folder that holds both.
func usePrismProcess(t *testing.T) string {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "github.com/apache/beam/sdks/v2/go/cmd/prism", "github.com/apache/beam/sdks/v2/go/container")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	free := must(net.Listen("tcp", "localhost:0"))
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	free.Close()
	// The job service listens on loopback alone. The web page would not, so it is off.
	prism := exec.Command(filepath.Join(dir, "prism"), "--job_port", port, "--serve_http=false", "--idle_shutdown_timeout=2m")
	prism.Dir = dir
	prism.Env = []string{"PATH="}
	prism.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that no worker outlives a failed test
	if err := prism.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-prism.Process.Pid, syscall.SIGKILL)
		_ = prism.Wait()
	})
	setFlag(t, "runner", "universal") // which starts no runner of its own
	setFlag(t, "endpoint", "localhost:"+port)
	return dir
}

func TestPrismInAProcessOfItsOwn(t *testing.T) {
	if testing.Short() {
		t.Skip("builds Prism")
	}
	dir := usePrismProcess(t)
	o := data.Options{Target: "two", Features: mixed}

	t.Run("workers in this process", func(t *testing.T) {
		setFlag(t, "environment_type", "LOOPBACK")
		agree(t, logistic, writeShards(t, 3000), o, newtonPipelines)
	})

	// Prism puts quotes around the worker's ID, for a shell to remove.
	loader, starts := filepath.Join(dir, "loader"), filepath.Join(dir, "starts")
	script := fmt.Sprintf("#!/bin/sh\necho $$ >>%q\neval exec ./container --semi_persist_dir=. \"$@\"\n", starts)
	must(0, os.WriteFile(loader, []byte(script), 0o700))
	inProcesses := func(t *testing.T) {
		if runtime.GOARCH != "amd64" {
			setFlag(t, "worker_binary", must(os.Executable()))
		}
		t.Setenv("PATH", "")
		t.Chdir(t.TempDir())
		setFlag(t, "environment_type", "PROCESS")
		setFlag(t, "environment_config", fmt.Sprintf(`{"command": %q}`, loader))
	}
	sharedFolder := func(t *testing.T) string {
		folder := must(os.MkdirTemp("", "")) // that of t.TempDir is too long for a #! line
		setFlag(t, "temp_location", must(filepath.Rel(must(os.Getwd()), folder)))
		t.Cleanup(func() {
			if left := must(os.ReadDir(folder)); len(left) > 0 {
				t.Errorf("the shared folder still holds %v", left)
			}
		})
		return folder
	}

	t.Run("worker processes, relative paths and no Go", func(t *testing.T) {
		inProcesses(t)
		sharedFolder(t)
		paths := writeShards(t, 3000)
		for i := range paths {
			paths[i] = must(filepath.Rel(must(os.Getwd()), paths[i]))
		}
		memory, remote := must(data.ReadFiles(t.Context(), paths, o)), open(t, paths, o)
		sameFit(t, "on worker processes", must(logistic.Fit(t.Context(), remote)), must(logistic.Fit(t.Context(), memory)), memory)
		if workers := strings.Count(string(must(os.ReadFile(starts))), "\n"); int64(workers) < pipelines(remote) {
			t.Errorf("%d worker processes ran %d pipelines", workers, pipelines(remote))
		}
		// A running program's file cannot be opened for writing.
		for waited := time.Duration(0); clusterOf(remote).shared != ""; waited += 100 * time.Millisecond {
			if f, err := os.OpenFile(clusterOf(remote).shared, os.O_WRONLY, 0); err == nil {
				f.Close()
				break
			} else if waited > time.Minute {
				t.Fatalf("workers are still running: %v", err)
			}
			time.Sleep(100 * time.Millisecond)
		}
		if size := must(os.Stat(clusterOf(remote).program)).Size(); size > maxShebang && runtime.GOARCH == "amd64" {
			t.Errorf("each pipeline uploads %d bytes", size)
		}
	})

	t.Run("a folder that no launcher can name", func(t *testing.T) {
		inProcesses(t)
		setFlag(t, "temp_location", "two words")
		if ds := open(t, writeShards(t, 600), plain); ds.Rows() != 600 {
			t.Errorf("%d rows", ds.Rows())
		}
	})

	t.Run("interrupt", func(t *testing.T) {
		inProcesses(t)
		sharedFolder(t)
		pipe := filepath.Join(t.TempDir(), "pipe")
		must(0, syscall.Mkfifo(pipe, 0o600))
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			w := must(os.OpenFile(pipe, os.O_WRONLY, 0)) // returns once a worker reads it
			defer w.Close()
			cancel()
			<-t.Context().Done()
		}()
		setFlag(t, "job_name", "interrupted")
		if _, err := Open(ctx, []string{pipe}, plain); !errors.Is(err, context.Canceled) || errors.Is(err, errStillRunning) {
			t.Fatal(err)
		}
		wantJobState(t, "interrupted", jobpb.JobState_CANCELLED)
	})
}

// The collector is off, since it would close a leaked file.
func TestThousandShardsNeedFewDescriptors(t *testing.T) {
	const shards = 1200
	texts := make([]string, shards)
	for k := range texts {
		texts[k] = fmt.Sprintf("x,y\n%d,0\n%d,1\n", k%7, k%11)
	}
	paths, o := writeFiles(t, texts...), data.Options{Target: "y"}
	var old syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &old))
	must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: min(1024, old.Max), Max: old.Max}))
	defer func() { must(0, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &old)) }()
	percent := debug.SetGCPercent(-1)
	defer debug.SetGCPercent(percent)
	remote := open(t, []string{filepath.Join(filepath.Dir(paths[0]), "part-*")}, o)
	debug.SetGCPercent(percent)
	memory := must(data.ReadFiles(t.Context(), paths, o))
	sameFit(t, "on Beam", must(logistic.Fit(t.Context(), remote)), must(logistic.Fit(t.Context(), memory)), memory)
}
