package distributed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"

	"github.com/expit-go/expit/data"
)

// A hookedStorage serves local files under a scheme of its own, each through a test's function.
type hookedStorage struct {
	filesystem.Interface
	prefix string
	hook   func(ctx context.Context, file io.Reader) (io.Reader, error)
}

var schemes atomic.Int64

// hooked returns the paths under which the files are read through hook.
func hooked(paths []string, hook func(context.Context, io.Reader) (io.Reader, error)) (hookedPaths []string) {
	scheme := fmt.Sprint("hooked", schemes.Add(1))
	filesystem.Register(scheme, func(ctx context.Context) filesystem.Interface {
		return hookedStorage{local.New(ctx), scheme + "://", hook}
	})
	for _, path := range paths {
		hookedPaths = append(hookedPaths, scheme+"://"+path)
	}
	return hookedPaths
}

func (s hookedStorage) List(_ context.Context, path string) ([]string, error) {
	return []string{path}, nil
}

func (s hookedStorage) OpenRead(ctx context.Context, path string) (io.ReadCloser, error) {
	text, err := filesystem.Read(ctx, s.Interface, strings.TrimPrefix(path, s.prefix))
	if err != nil {
		return nil, err
	}
	r, err := s.hook(ctx, strings.NewReader(string(text)))
	return io.NopCloser(r), err
}

func TestTransientReadErrorsAreRetried(t *testing.T) {
	paths := writeShards(t, 600)
	var reads atomic.Int64
	flaky := hooked(paths, func(_ context.Context, file io.Reader) (io.Reader, error) {
		switch reads.Add(1) {
		case 1, 9:
			return nil, errors.New("503 Service Unavailable")
		case 2, 14:
			return io.MultiReader(io.LimitReader(file, 1000), iotest.ErrReader(io.ErrUnexpectedEOF)), nil
		case 19:
			return iotest.ErrReader(fmt.Errorf("connection lost: %w", io.EOF)), nil
		}
		return file, nil
	})
	memory := must(data.ReadFiles(t.Context(), paths, plain))
	sameFit(t, "on Beam", must(logistic.Fit(t.Context(), open(t, flaky, plain))), must(logistic.Fit(t.Context(), memory)), memory)
}

func TestOnlyStorageFailuresGoToTheRunner(t *testing.T) {
	paths := writeFiles(t, "x,y\n1,0\n2,1\n", "x,y\n1,0\n2,1\n3\n")
	down := hooked(paths[:1], func(context.Context, io.Reader) (io.Reader, error) { return iotest.ErrReader(syscall.ECONNRESET), nil })
	visit := visitFn{task: &task{}}
	if answer, err := visit.ProcessElement(t.Context(), shard{Path: down[0]}); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("storage that is down gave %+v and error %v", answer, err)
	}
	for _, path := range []string{paths[1], paths[0] + "-none", t.TempDir()} {
		if answer, err := visit.ProcessElement(t.Context(), shard{Path: path}); err != nil || answer.Failure == "" {
			t.Errorf("%s gave %+v and error %v", path, answer, err)
		}
	}
	_, err := Open(t.Context(), down, data.Options{})
	wantError(t, err, down[0], syscall.ECONNRESET.Error())
}
