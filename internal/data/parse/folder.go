package parse

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Source is a file to read, and the columns that the names of its folders give.
type Source struct {
	Path       string
	Partitions []Partition
}

// A Partition is a folder named key=value, as Hive, Spark and pandas write them.
type Partition struct {
	Key, Value string
	// Column is set if it is inside a folder that the user named, or differs between the files. Any
	// other, such as runs/rate=0.1, only says where the files are, and is read only if it is asked for.
	Column bool
}

// partitionsOfAll returns those of each file of a set.
func partitionsOfAll(paths []string) [][]Partition {
	all, files, values := make([][]Partition, len(paths)), map[string]int{}, map[Partition]int{}
	for i, path := range paths {
		all[i] = partitionsOf(filepath.Dir(path))
		for _, p := range all[i] {
			files[p.Key]++
			values[p]++
		}
	}
	for _, partitions := range all {
		for k, p := range partitions {
			partitions[k].Column = files[p.Key] >= len(paths) && values[p] < len(paths)
		}
	}
	return all
}

// Expand lists the files that paths stand for.
func Expand(paths []string) ([]Source, error) {
	var files []string
	var named []int // for each file, how many of its partitions are in the path that the user gave
	for _, pattern := range paths {
		matches := []string{pattern}
		if _, err := os.Stat(pattern); err != nil {
			if found, _ := filepath.Glob(pattern); found != nil {
				matches = found
			}
		}
		for _, root := range matches {
			under, err := filesUnder(root)
			if err != nil {
				return nil, err
			}
			files = append(files, under...)
			named = append(named, slices.Repeat([]int{len(partitionsOf(root))}, len(under))...)
		}
	}
	sources := make([]Source, len(files))
	for i, partitions := range partitionsOfAll(files) {
		for k := named[i]; k < len(partitions); k++ {
			partitions[k].Column = true
		}
		sources[i] = Source{files[i], partitions}
	}
	return sources, nil
}

// filesUnder returns root itself unless it is a folder. Names that start with _ or . are not data.
func filesUnder(root string) (files []string, err error) {
	if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // opening it reports the error
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.Name() == "_delta_log" || entry.Name() == ".hoodie":
			return errors.New("this is a Delta or Hudi table, whose files hold deleted rows too; export it as plain Parquet")
		case entry.Name()[0] == '.' || entry.Name()[0] == '_' && !strings.Contains(entry.Name(), "="):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && files == nil {
		err = errors.New("the folder has no files of data")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	return files, nil
}

func partitionsOf(dir string) (partitions []Partition) {
	unescaped := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for name := range strings.SplitSeq(filepath.ToSlash(dir), "/") {
		if key, value, ok := strings.Cut(name, "="); ok && key != "" {
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			partitions = append(partitions, Partition{Key: unescaped(key), Value: unescaped(value)})
		}
	}
	return partitions
}

// addPartitions gives the sheet a column for each partition that its file does not hold itself.
func (s *sheet) addPartitions(partitions []Partition, o *Options) {
	for _, p := range partitions {
		if !s.sparse && (p.Column || o.names(p.Key)) && newIndex(s.names).byName(p.Key) == absent {
			s.names, s.constants = append(s.names, p.Key), append(s.constants, p.Value)
		}
	}
}
