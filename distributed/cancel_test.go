package distributed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	dataflow "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/option"
)

// wantJobState checks the one job whose name starts with prefix.
func wantJobState(t *testing.T, prefix string, want jobpb.JobState_Enum) {
	t.Helper()
	conn := must(grpcx.Dial(t.Context(), *jobopts.Endpoint, time.Minute))
	defer conn.Close()
	var states []jobpb.JobState_Enum
	for _, job := range must(jobpb.NewJobServiceClient(conn).GetJobs(t.Context(), &jobpb.GetJobsRequest{})).GetJobInfo() {
		if strings.HasPrefix(job.GetJobName(), prefix+"-") {
			states = append(states, job.GetState())
		}
	}
	if len(states) != 1 || states[0] != want {
		t.Errorf("the jobs are %v, want one that is %v", states, want)
	}
}

func TestInterruptCancelsTheJobAndItsWorkers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	stuck := hooked(writeFiles(t, ""), func(worker context.Context, _ io.Reader) (io.Reader, error) {
		cancel()
		<-worker.Done()
		close(stopped)
		return nil, worker.Err()
	})
	name := newID()
	setFlag(t, "job_name", name)
	if _, err := Open(ctx, stuck, plain); !errors.Is(err, context.Canceled) || errors.Is(err, errStillRunning) {
		t.Fatal(err)
	}
	wantJobState(t, name, jobpb.JobState_CANCELLED)
	<-stopped
}

// The delays span a job's life, from before it is submitted to after its end.
func TestInterruptAtAnyMoment(t *testing.T) {
	paths := writeShards(t, 60)
	for delay := 100 * time.Microsecond; delay < 200*time.Millisecond; delay += delay / 2 {
		ctx, cancel := context.WithTimeout(t.Context(), delay)
		ds, err := Open(ctx, paths, plain)
		cancel()
		if err == nil {
			ds.Close()
		} else if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errStillRunning) {
			t.Errorf("after %v: %v", delay, err)
		}
	}
}

func TestJobThatCannotBeCancelledIsNamedAndKeepsItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runner := must(net.Listen("tcp", "localhost:0"))
	defer runner.Close()
	go func() {
		for conn, err := runner.Accept(); err == nil; conn, err = runner.Accept() {
			cancel()
			conn.Close()
		}
	}()
	folder := t.TempDir()
	setFlag(t, "endpoint", runner.Addr().String())
	setFlag(t, "environment_type", "LOOPBACK")
	setFlag(t, "temp_location", folder)
	_, err := Open(ctx, writeShards(t, 60), plain)
	wantError(t, err, "job expit-", "may still be running")
	if left := must(os.ReadDir(folder)); !errors.Is(err, context.Canceled) || len(left) != 1 {
		t.Errorf("error %v, files %v", err, left)
	}
}

func TestCancelOnDataflow(t *testing.T) {
	updates := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPut:
			updates <- r.URL.Path + " " + strings.TrimSpace(string(must(io.ReadAll(r.Body))))
			fmt.Fprint(w, `{}`)
		case r.FormValue("pageToken") == "":
			fmt.Fprint(w, `{"jobs": [{"id": "1", "name": "another"}], "nextPageToken": "more"}`)
		default:
			fmt.Fprint(w, `{"jobs": [{"id": "2", "name": "ours"}]}`)
		}
	}))
	defer server.Close()
	service := must(dataflow.NewService(t.Context(), option.WithEndpoint(server.URL), option.WithHTTPClient(server.Client())))
	if must(cancelOnDataflow(t.Context(), service, "p", "r", "unlisted")) || !must(cancelOnDataflow(t.Context(), service, "p", "r", "ours")) || len(updates) != 1 {
		t.Fatal("want only the listed job to be found and cancelled")
	}
	if got, want := <-updates, `/v1b3/projects/p/locations/r/jobs/2 {"requestedState":"JOB_STATE_CANCELLED"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
