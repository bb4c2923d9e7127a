package distributed

import (
	"flag"
	"os"
	"sync"
	"time"
)

// exitWithLoader ends a worker process once the loader that started it is gone. After a job, Beam's worker waits
// to be killed, but Prism and Beam's worker pool kill only the loader. Each pass would leave a process behind.
var exitWithLoader = sync.OnceFunc(func() {
	if flag.Lookup("worker").Value.String() != "true" {
		return
	}
	loader := os.Getppid()
	go func() {
		for range time.Tick(time.Second) {
			if os.Getppid() != loader {
				os.Exit(0)
			}
		}
	}()
})
