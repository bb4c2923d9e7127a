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
func growth(run func()) float64 {
	debug.FreeOSMemory()
	// Writing 5 resets the peak to what is resident now: see proc_pid_clear_refs(5).
	need(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	before := must(peak(os.Getpid()))
	run()
	return must(peak(os.Getpid())) - before
}

// peakOf runs a program and returns its peak. It polls, as the figure that wait4 gives starts at the parent's.
func peakOf(cmd *exec.Cmd) (most float64) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	need(cmd.Start())
	// Once the program has ended, its status has no peak.
	for now, err := peak(cmd.Process.Pid); err == nil; now, err = peak(cmd.Process.Pid) {
		most = now
		time.Sleep(10 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil {
		need(fmt.Errorf("%w: %s", err, &complaint))
	}
	if most == 0 {
		need(errors.New("measuring memory needs Linux"))
	}
	return most
}
