package distributed

import (
	"context"
	"flag"
	"slices"
	"strings"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/gcpopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	dataflow "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// A cancelFunc asks the runner to cancel a job, and reports whether the runner has that job.
type cancelFunc func(context.Context) (found bool, err error)

// canceller returns the way to cancel a job on the runner that the flags choose.
// Beam's SDK has none, and gives a job's ID only after its end, so the job is found by its name.
func canceller(id, name string) cancelFunc {
	endpoint := *jobopts.Endpoint
	switch {
	case slices.Contains([]string{"dataflow", "DataflowRunner"}, *runners.Runner):
		return func(ctx context.Context) (bool, error) {
			service, err := dataflowlib.NewClient(ctx, flag.Lookup("dataflow_endpoint").Value.String())
			if err != nil {
				return false, err
			}
			return cancelOnDataflow(ctx, service, gcpopts.GetProjectFromFlagOrEnvironment(ctx), gcpopts.GetRegion(ctx), name)
		}
	case endpoint == "": // the direct runner, whose jobs end with this process
		return func(context.Context) (bool, error) { return true, nil }
	}
	return func(ctx context.Context) (bool, error) { return cancelOnJobService(ctx, endpoint, id) }
}

// cancelOnJobService serves Prism, Flink and Spark, which Beam reaches without TLS.
func cancelOnJobService(ctx context.Context, endpoint, id string) (found bool, err error) {
	conn, err := grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return false, err
	}
	defer conn.Close()
	service := jobpb.NewJobServiceClient(conn)
	jobs, err := service.GetJobs(ctx, &jobpb.GetJobsRequest{}, grpc.MaxCallRecvMsgSize(maxJobListBytes))
	for _, job := range jobs.GetJobInfo() {
		if strings.Contains(job.GetJobName(), id) {
			_, err := service.Cancel(ctx, &jobpb.CancelJobRequest{JobId: job.GetJobId()})
			return true, err
		}
	}
	return false, err
}

// maxJobListBytes is above gRPC's 4 MiB, since a job service lists every job that it has run, with its options.
const maxJobListBytes = 1 << 30

func cancelOnDataflow(ctx context.Context, service *dataflow.Service, project, region, name string) (found bool, err error) {
	jobs := service.Projects.Locations.Jobs
	err = jobs.List(project, region).Filter("ACTIVE").Pages(ctx, func(page *dataflow.ListJobsResponse) error {
		i := slices.IndexFunc(page.Jobs, func(job *dataflow.Job) bool { return job.Name == name })
		if i < 0 {
			return nil
		}
		found = true
		_, err := jobs.Update(project, region, page.Jobs[i].Id, &dataflow.Job{RequestedState: "JOB_STATE_CANCELLED"}).Context(ctx).Do()
		return err
	})
	return found, err
}
