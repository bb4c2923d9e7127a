package distributed

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
)

// maxShebang is the length of a #! line that every Linux kernel reads in full.
const maxShebang = 127

// workerProgram returns the file that Beam is to send to the workers with each job.
// Left alone, Beam would compile the program anew for each.
func (c *cluster) workerProgram(ctx context.Context) (string, error) {
	if *jobopts.WorkerBinary != "" {
		return *jobopts.WorkerBinary, nil
	}
	program, err := c.linuxProgram(ctx)
	if err != nil {
		return "", fmt.Errorf("set --worker_binary to a build of this program for the workers: %w", err)
	}
	return c.launcher(program)
}

// linuxProgram returns this program as built for the platform that Beam gives to workers.
func (c *cluster) linuxProgram(ctx context.Context) (string, error) {
	target := runnerlib.CompileOpts{OS: "linux", Arch: "amd64"}
	machine := cmp.Or(flag.Lookup("worker_machine_type").Value.String(), flag.Lookup("machine_type").Value.String())
	if strings.HasPrefix(machine, "t2a") { // Dataflow's Arm machines
		target.Arch = "arm64"
	}
	if runtime.GOOS == target.OS && runtime.GOARCH == target.Arch {
		return os.Executable()
	}
	built, err := runnerlib.BuildTempWorkerBinary(ctx, target)
	if err != nil {
		return "", err
	}
	defer os.Remove(built)
	kept := filepath.Join(c.scratch, "worker")
	return kept, copyProgram(built, kept)
}

// launcher copies the program to the shared folder, and returns a one-line script that starts the copy, so that a job
// uploads that line in place of 100 MB. Where a program cannot be started from the folder, it returns the program itself.
func (c *cluster) launcher(program string) (string, error) {
	shared := c.path(newID())
	// The kernel reads this line, so the workers need no shell. It adds the script's own path as the next argument,
	// which would end the flags if it were not taken as the value of --id. Beam gives the real --id after it.
	line := "#!" + shared + " --id\n"
	if !strings.HasPrefix(shared, "/") || strings.ContainsAny(shared, " \t\n") || len(line) > maxShebang {
		return program, nil
	}
	if err := copyProgram(program, shared); err != nil {
		return "", err
	}
	c.shared = shared
	if _, err := exec.LookPath(shared); err != nil {
		return program, nil //nolint:nilerr // the folder is mounted noexec
	}
	script := filepath.Join(c.scratch, "launcher")
	return script, os.WriteFile(script, []byte(line), 0o700)
}

func copyProgram(from, to string) error {
	program, err := os.ReadFile(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o777)
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, program, 0o755); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return nil
}
