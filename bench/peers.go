package main

import "github.com/expit-go/expit"

// A request tells the peers what to time. They read it as JSON from standard input.
type request struct {
	Job, Kind string
	Stem      string // of the input's files
	Cols      int
	Classes   int
	File      string
	Solvers   string
	Degree    int
	Batch     int
	Gap       float64
	Optima    []float64
	Strengths []float64
	Params    []expit.Param
	Patience  float64 // seconds
	Once      bool

	Agree float64 // the relative difference allowed between the sides' values
	Go    bool    // whether GoMLX runs too
	timed []timing
}
