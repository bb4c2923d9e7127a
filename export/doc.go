// Package export writes a fitted model in the format of another runtime.
package export
