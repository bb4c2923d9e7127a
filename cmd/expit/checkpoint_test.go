package main

import (
	"os"
	"testing"
)

func TestResume(t *testing.T) {
	for _, model := range []string{
		"--target y --prior none --optimizer gd --rate 1",
		"--target y --prior none --optimizer gd --model regression",
		"--model gmm --components 2 --features x",
	} {
		inFolder(t, "few.csv", "x,y\n0,0\n1,0\n2,1\n1.5,0\n0.5,1\n3,1\n2.5,0\n1.2,1\n0.7,0\n2.2,1\n")
		line := "few.csv --checkpoint state " + model
		expect(t, 1, "fit --max-iter 2 "+line)
		_, stderr := expect(t, 1, "fit "+line)
		has(t, stderr, "state already exists")
		_, stderr = expect(t, 1, "fit --resume --seed 1 "+line)
		has(t, stderr, "other settings")
		out, stderr := expect(t, 0, "fit --json --resume "+line)
		has(t, stderr, "resumed from checkpoint state")
		if got, want := decode[fitted](t, out), fitJSON(t, "few.csv "+model); got.Objective != want.Objective || got.Iterations != want.Iterations {
			t.Errorf("%s: resumed %+v, want %+v", model, got, want)
		}
		if _, err := os.Stat("state"); err == nil {
			t.Errorf("%s: the checkpoint outlives the fit", model)
		}
	}
	for _, flags := range []string{"--resume", "--checkpoint d8.csv", "--checkpoint c --out c", "--checkpoint c --bagging 3", "--checkpoint c --model nb"} {
		expect(t, 2, "fit d8.csv --target y "+flags)
	}
}
