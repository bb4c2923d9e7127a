package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// quiet is how long work goes on before it gets a bar.
const quiet = 700 * time.Millisecond

// progress shows long work on a terminal. A log file gets none of it.
type progress struct {
	to   io.Writer
	stop func() // nil between stages

	mu     sync.Mutex
	status string
	done   int
}

// begin starts a stage of the given number of steps, or of an unknown number if that is 0.
func (p *progress) begin(stage string, total int) {
	p.end()
	if f, ok := p.to.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return
	}
	p.set(stage, 0)
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { p.draw(total, quit) })
	p.stop = func() { close(quit); drawing.Wait() }
}

func (p *progress) set(status string, done int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status, p.done = status, done
}

// step is a model's Progress.
func (p *progress) step(step int, loss float64) {
	if p.stop != nil {
		p.set(fmt.Sprintf("step %d, objective %.6g", step, loss), step)
	}
}

// percent is the number of steps of a stage that reports how much of it is done.
const percent = 100

// draws is the Progress of a model's Sampling.
func (p *progress) draws(effective, wanted int) {
	p.set(fmt.Sprintf("sampling: %d of %d effective draws", effective, wanted), percent*effective/wanted)
}

// end takes the bar off the screen.
func (p *progress) end() {
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
}

func (p *progress) draw(total int, quit <-chan struct{}) {
	select {
	case <-quit:
		return
	case <-time.After(quiet):
	}
	bar := progressbar.NewOptions(cmp.Or(total, -1), progressbar.OptionSetWriter(p.to), progressbar.OptionSetWidth(20),
		progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	for tick := time.Tick(100 * time.Millisecond); ; {
		p.mu.Lock()
		status, done := p.status, p.done
		p.mu.Unlock()
		// A bar that cannot be drawn is no reason to stop the work.
		bar.Describe(status)
		_ = bar.Set(done)
		select {
		case <-quit:
			_ = bar.Clear()
			return
		case <-tick:
		}
	}
}
