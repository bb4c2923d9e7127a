// Package distributed fits expit's models to files that stay on a cluster.
//
// [Open] returns a data set that any model's Fit takes. Each pass over its rows
// is one Apache Beam pipeline: workers get the lowered program and θ, sum over
// their own shards, and a combiner merges the sums. So a custom f needs no
// registration.
//
// A program calls flag.Parse and beam.Init first. Beam's own flags choose the
// runner; the default is Prism, inside the process.
package distributed
