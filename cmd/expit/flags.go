package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A group is flags that the help lists together.
type group struct {
	*pflag.FlagSet
	title  string
	models []string // that the flags apply to; nil is all
}

func newGroup(title string, models ...string) group {
	flags := pflag.NewFlagSet(title, pflag.ContinueOnError)
	flags.SortFlags = false
	return group{flags, title, models}
}

// withGroups gives a command its flags, and help that lists them group by group.
func withGroups(cmd *cobra.Command, groups ...group) *cobra.Command {
	for _, g := range groups {
		cmd.Flags().AddFlagSet(g.FlagSet)
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		for _, g := range groups {
			if text += "\n" + g.title; g.models != nil {
				text += " (" + strings.Join(g.models, ", ") + ")"
			}
			text += ":\n" + g.FlagUsagesWrapped(100)
		}
		_, err := fmt.Fprint(cmd.OutOrStderr(), text)
		return err
	})
	return cmd
}

// commonFirst returns the groups with the named flags moved into a first group, in that order.
func commonFirst(groups []group, names ...string) []group {
	listed := []group{newGroup("Common flags")}
	for _, name := range names {
		for _, g := range groups {
			if f := g.Lookup(name); f != nil {
				listed[0].AddFlag(f)
			}
		}
	}
	for _, g := range groups {
		rest := newGroup(g.title, g.models...)
		g.VisitAll(func(f *pflag.Flag) {
			if !slices.Contains(names, f.Name) {
				rest.AddFlag(f)
			}
		})
		listed = append(listed, rest)
	}
	return listed
}

// value declares a flag that parse reads into dst. The usage names the argument in back quotes.
func value[T any](g group, dst *T, name string, parse func(string) (T, error), usage string) {
	g.Func(name, usage, func(text string) (err error) {
		*dst, err = parse(text)
		return err
	})
}

// choice declares a flag that takes one of the keys of choices, in any case.
func choice[T any](g group, dst *T, name string, choices map[string]T, usage string) {
	value(g, dst, name, func(text string) (T, error) {
		chosen, ok := choices[strings.ToLower(text)]
		if !ok {
			return chosen, errors.New("it must be one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		return chosen, nil
	}, usage)
}

// words makes each word a choice of itself.
func words(list ...string) map[string]string {
	choices := map[string]string{}
	for _, word := range list {
		choices[word] = word
	}
	return choices
}

// list declares a flag that takes a list with commas, and may be repeated.
func list(g group, dst *[]string, name, usage string) { g.StringSliceVar(dst, name, nil, usage) }

// number parses a finite number for which ok holds.
func number(want string, ok func(float64) bool) func(string) (float64, error) {
	return func(text string) (float64, error) {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) || !ok(x) {
			return 0, fmt.Errorf("%q is not %s", text, want)
		}
		return x, nil
	}
}

var (
	anyNumber   = number("a number", func(float64) bool { return true })
	positive    = number("a number above 0", func(x float64) bool { return x > 0 })
	notNegative = number("a number of 0 or more", func(x float64) bool { return x >= 0 })
	fraction    = number("a number between 0 and 1", func(x float64) bool { return x > 0 && x < 1 })
	share       = number("a number from 0 to 1", func(x float64) bool { return x >= 0 && x <= 1 })
)

func atLeast(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < least {
			return 0, fmt.Errorf("it must be a whole number of %d or more", least)
		}
		return n, nil
	}
}

// notEmpty catches a shell variable that was not set.
func notEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

func byteSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1000 || size > math.MaxInt64 {
		return 0, errors.New("it must be a size such as 512M or 2G")
	}
	return int64(size), nil
}

// pairs reads a flag's list of NAME=VALUE. A name may hold "=" itself, as in famhist=Present or <=50K.
func pairs[T any](flag string, items []string, parse func(string) (T, error)) (map[string]T, error) {
	var values map[string]T
	for _, item := range items {
		at := strings.LastIndexByte(item, '=')
		if at < 1 {
			return nil, wrongCallf("--%s: %q is not of the form NAME=VALUE", flag, item)
		}
		name := strings.TrimSpace(item[:at])
		if _, twice := values[name]; twice {
			return nil, wrongCallf("--%s names %q twice", flag, name)
		}
		v, err := parse(item[at+1:])
		if err != nil {
			return nil, wrongCallf("--%s: %w", flag, err)
		}
		if values == nil {
			values = map[string]T{}
		}
		values[name] = v
	}
	return values, nil
}

// A call answers questions about the flags that were given. It keeps the first fault.
type call struct {
	flags *pflag.FlagSet
	err   error
}

func (c *call) has(name string) bool {
	f := c.flags.Lookup(name)
	return f != nil && f.Changed && (f.Value.Type() != "bool" || f.Value.String() == "true")
}

// needs refuses the named flags unless ok, which what puts in words.
func (c *call) needs(ok bool, what string, names ...string) {
	for _, name := range names {
		if c.err == nil && !ok && c.has(name) {
			c.err = wrongCallf("--%s needs %s", name, what)
		}
	}
}

// excludes refuses a flag together with any of the others.
func (c *call) excludes(name string, others ...string) {
	for _, other := range others {
		if c.err == nil && c.has(name) && c.has(other) {
			c.err = wrongCallf("--%s and --%s cannot be used together", name, other)
		}
	}
}

// suits refuses the flags of the groups that do not apply to the model. A needless
// --prior gets only a note, so that one line can be run with each --model.
func (c *call) suits(model string, groups []group) {
	for _, g := range groups {
		g.VisitAll(func(f *pflag.Flag) {
			if c.err == nil && g.models != nil && !slices.Contains(g.models, model) && c.has(f.Name) && f.Name != "prior" {
				c.err = wrongCallf("--%s does not apply to --model %s, only to %s", f.Name, model, strings.Join(g.models, ", "))
			}
		})
	}
}
