package distributed

import (
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"

	"github.com/expit-go/expit/data"
)

func TestPrismInAProcessOfItsOwn(t *testing.T) {
	if testing.Short() {
		t.Skip("builds Prism")
	}
	binary := filepath.Join(t.TempDir(), "prism.exe")
	if out, err := exec.Command("go", "build", "-o", binary, "github.com/apache/beam/sdks/v2/go/cmd/prism").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	free := must(net.Listen("tcp", "localhost:0"))
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	free.Close()
	// The job service listens on loopback alone. The web page would not, so it is off.
	prism := exec.Command(binary, "--job_port", port, "--serve_http=false", "--idle_shutdown_timeout=2m")
	if err := prism.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = prism.Process.Kill()
		_ = prism.Wait()
	})
	setFlag(t, runners.Runner, "universal") // which starts no runner of its own
	setFlag(t, jobopts.Endpoint, "localhost:"+port)
	setFlag(t, jobopts.EnvironmentType, "LOOPBACK")
	agree(t, logistic, writeShards(t, 3000), data.Options{Target: "two", Features: mixed}, 13)
}

func setFlag(t *testing.T, flag *string, value string) {
	old := *flag
	*flag = value
	t.Cleanup(func() { *flag = old })
}
