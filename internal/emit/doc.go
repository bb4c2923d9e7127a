// Package emit prepares what leaves the process: whole files, numbers in JSON, and text for a terminal.
package emit
