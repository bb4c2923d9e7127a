package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An environment is a conda prefix that holds peers.
type environment struct {
	name, program, script, packages string
	dir                             *string
}

var (
	python    = newEnvironment("python", "python", "main.py", "python=3.11 pytorch-cpu jax optax numpyro glum lightgbm interpret-core scikit-learn pandas pyarrow onnxruntime onnx")
	openBLAS  = newEnvironment("openblas", "python", "main.py", "python=3.11 scikit-learn pandas pyarrow libblas=*=*openblas")
	rLanguage = newEnvironment("r", "Rscript", "", "r-glmnet r-ordinal r-lme4 r-mgcv") // each peer has its own script
)

func newEnvironment(name, program, script, packages string) *environment {
	variable := "EXPIT_BENCH_" + strings.ToUpper(name)
	usage := fmt.Sprintf("`prefix` of an environment with %s (default $%s, or made in the cache)", packages, variable)
	return &environment{name, program, script, packages, flag.String(name, os.Getenv(variable), usage)}
}

// environmentsOf says where a peer runs. Nil is the Go module of GoMLX.
func environmentsOf(solver string) []*environment {
	switch name, _, _ := strings.Cut(solver, "/"); name {
	case "gomlx":
		return []*environment{nil}
	case "glmnet", "clm", "lmer", "bam":
		return []*environment{rLanguage}
	case "jax", "numpyro", "torch", "glum", "onnxruntime", "pyarrow", "liblinear":
		return []*environment{python}
	}
	return []*environment{openBLAS, python} // scikit-learn counts its better time
}

// find returns the interpreter. It creates the environment if none was named.
func (e *environment) find() string {
	if *e.dir != "" {
		return must(exec.LookPath(filepath.Join(*e.dir, "bin", e.program)))
	}
	dir := filepath.Join(*cache, "env-"+e.name)
	ready := filepath.Join(dir, "ready")
	if _, err := os.Stat(ready); err != nil {
		log.Printf("installing %s in %s", e.packages, dir)
		args := append([]string{"create", "-y", "-p", dir, "-c", "conda-forge"}, strings.Fields(e.packages)...)
		if _, err := output(exec.Command("micromamba", args...)); err != nil {
			need(fmt.Errorf("%w; install micromamba, or name an environment with -%s", err, e.name))
		}
		need(os.WriteFile(ready, nil, 0o644))
	}
	return filepath.Join(dir, "bin", e.program)
}
