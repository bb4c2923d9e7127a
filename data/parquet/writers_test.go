package parquet_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"github.com/expit-go/expit/data"
)

// pyarrow wrote the files in testdata.
func TestFilesFromArrow(t *testing.T) {
	ds, err := data.ReadFile(filepath.Join("testdata", "arrow.parquet"), data.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range ds.Schema().Columns() {
		cells, _ := ds.Strings(c.Name)
		got = append(got, fmt.Sprint(c.Name, " ", c.Kind, " ", strings.Join(cells, ",")))
	}
	if want := []string{
		"plan category 3,1,", "zip category 10115,20095,", "day date 2020-01-02,,2020-01-03",
		"wait number 1.5,,60", "at number 3600,0,", "trip.took number 2,,0", "none number ,,",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for _, name := range []string{"encrypted_footer.parquet", "encrypted_columns.parquet"} {
		if _, err := data.ReadFile(filepath.Join("testdata", name), data.Options{}); err == nil || !strings.Contains(err.Error(), "file is encrypted") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// An otherCodec packs pages as another writer does.
type otherCodec struct {
	compress.Codec
	code format.CompressionCodec
	pack func(page []byte) []byte
}

func (c otherCodec) CompressionCodec() format.CompressionCodec { return c.code }

func (c otherCodec) Encode(dst, page []byte) ([]byte, error) {
	return append(dst[:0], c.pack(page)...), nil
}

func TestPagesOfOtherWriters(t *testing.T) {
	packed := func(c compress.Codec, page []byte) []byte {
		b, err := c.Encode(nil, page)
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	type sparse struct{ X, None *float64 }
	rows := make([]sparse, 500)
	for i := range rows {
		rows[i].X = new(float64(i % 7))
	}
	for name, c := range map[string]otherCodec{
		"Hadoop's LZ4": {&pq.Lz4Raw, format.Lz4, func(page []byte) (b []byte) {
			for block := range slices.Chunk(page, 1000) {
				small := packed(&pq.Lz4Raw, block)
				b = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, uint32(len(block))), uint32(len(small))), small...)
			}
			return b
		}},
		"bare LZ4 under Hadoop's name": {&pq.Lz4Raw, format.Lz4, func(page []byte) []byte { return packed(&pq.Lz4Raw, page) }},
		"no bytes for an empty page": {&pq.Snappy, format.Snappy, func(page []byte) []byte {
			if len(page) == 0 {
				return nil
			}
			return packed(&pq.Snappy, page)
		}},
		"LZO": {&pq.Snappy, format.LZO, slices.Clone[[]byte]},
	} {
		for version := 1; version <= 2; version++ {
			var file bytes.Buffer
			if err := pq.Write(&file, rows, pq.Compression(c), pq.DataPageVersion(version)); err != nil {
				t.Fatal(err)
			}
			ds, err := data.Read(&file, data.Options{})
			if name == "LZO" && err != nil && strings.Contains(err.Error(), "is compressed with LZO") && !strings.Contains(err.Error(), "damaged") {
				continue
			} else if err != nil || name == "LZO" {
				t.Fatalf("%s, version %d: %v", name, version, err)
			}
			x, _ := ds.Numbers("X")
			if none, _ := ds.Strings("None"); len(x) != len(rows) || x[499] != 499%7 || strings.Join(none, "") != "" {
				t.Errorf("%s, version %d: got %v", name, version, x)
			}
		}
	}
}

// The shards are longer than a part, and have their columns in another order.
func TestShardsGoToTheirPlaceInTheTable(t *testing.T) {
	type first struct {
		A, B float64
		Kind string
		C, Y int64
	}
	type second struct {
		C, Y int64
		B, A float64
		Kind string
	}
	const n = 40_000
	var one []first
	var two []second
	for i := range n {
		one = append(one, first{float64(i), float64(-i), towns[i%3], int64(2 * i), int64(i % 2)})
		two = append(two, second{int64(2 * (n + i)), int64(i % 2), float64(-n - i), float64(n + i), towns[(n+i)%3]})
	}
	dir := t.TempDir()
	if err := errors.Join(pq.WriteFile(filepath.Join(dir, "1"), one), pq.WriteFile(filepath.Join(dir, "2"), two)); err != nil {
		t.Fatal(err)
	}
	ds, err := data.ReadFile(dir, data.Options{Target: "Y"})
	if err != nil {
		t.Fatal(err)
	}
	a, _ := ds.Numbers("A")
	b, _ := ds.Numbers("B")
	c, _ := ds.Numbers("C")
	kinds, _ := ds.Strings("Kind")
	y, _ := ds.Targets()
	for i := range 2 * n {
		if v := float64(i); a[i] != v || b[i] != -v || c[i] != 2*v || kinds[i] != towns[i%3] || y[i] != float64(i%2) {
			t.Fatalf("row %d is %v %v %v %v %v", i, a[i], b[i], kinds[i], c[i], y[i])
		}
	}
}
