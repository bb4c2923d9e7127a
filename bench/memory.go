package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"time"
)

// peak returns the most bytes that a process has had resident. It needs Linux.
func peak(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kB float64
	_, err = fmt.Sscan(string(line), &kB)
	return kB * 1024, err
}

// growth returns how far run raises the resident memory of this process, at its peak.
func growth(run func() error) (float64, error) {
	debug.FreeOSMemory()
	// Writing 5 resets the peak to what is resident now: see proc_pid_clear_refs(5).
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return 0, err
	}
	before, errBefore := peak(os.Getpid())
	err := run()
	after, errAfter := peak(os.Getpid())
	return after - before, errors.Join(errBefore, err, errAfter)
}

// peakOf runs a program and returns its peak. It polls, as the figure that wait4 gives starts at the parent's.
func peakOf(cmd *exec.Cmd) (float64, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	most := 0.0
	for { // Once the program has ended, its status has no peak.
		now, err := peak(cmd.Process.Pid)
		if err != nil {
			break
		}
		most = now
		time.Sleep(10 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, &complaint)
	}
	if most == 0 {
		return 0, errors.New("measuring memory needs Linux")
	}
	return most, nil
}
