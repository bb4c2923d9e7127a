package parquet_test

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/expit-go/expit/data"
	_ "github.com/expit-go/expit/data/parquet"
)

type row struct {
	F32    float32   `parquet:"f32"`
	Gaps   *float64  `parquet:"gaps"`
	Count  int32     `parquet:"count,dict"`
	Big    uint64    `parquet:"big"`
	ID     int64     `parquet:"id,delta"`
	Cents  int64     `parquet:"price,decimal(2:18)"`
	Wide   [12]byte  `parquet:"wide,decimal(1:28)"`
	OK     bool      `parquet:"ok"`
	Day    int32     `parquet:"day,date"`
	When   time.Time `parquet:"when,timestamp(microsecond)"`
	Town   *string   `parquet:"town,dict,snappy"`
	Note   string    `parquet:"note,zstd"`
	Amount string    `parquet:"amount"`
	Home   struct {
		Rooms int64 `parquet:"rooms"`
	} `parquet:"home"`
	Tags []string `parquet:"tags,list"`
	Y    int32    `parquet:"y"`
}

var towns = []string{"Oslo", "NA", "Rome"}

func written(t testing.TB, n int, options ...pq.WriterOption) []byte {
	rows := make([]row, n)
	for i := range rows {
		r := &rows[i]
		*r = row{F32: float32(i) / 4, Count: int32(i%7 - 3), Big: 1 << 63, ID: 1<<60 + int64(i%2), Cents: int64(-i), OK: i%3 == 0, Day: int32(i),
			When: time.Unix(int64(i)*43200, 0), Note: fmt.Sprint("note ", i%5), Amount: fmt.Sprint(i, ".5"), Tags: towns[:i%3], Y: int32(i % 2)}
		copy(r.Wide[:], bytes.Repeat([]byte{0xff}, 11))
		r.Wide[11], r.Home.Rooms = 0xfb, int64(i%4)
		if i%5 > 1 {
			r.Gaps, r.Town = new(float64(i)), &towns[i%3]
		}
	}
	var b bytes.Buffer
	if err := pq.Write(&b, rows, options...); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestEveryTypeComesBack(t *testing.T) {
	const n = 10_000
	gap := func(i int, v float64) float64 {
		if i%5 <= 1 {
			return math.NaN()
		}
		return v
	}
	numbers := map[string]func(i int) float64{
		"f32":        func(i int) float64 { return float64(i) / 4 },
		"gaps":       func(i int) float64 { return gap(i, float64(i)) },
		"count":      func(i int) float64 { return float64(i%7 - 3) },
		"big":        func(int) float64 { return 1 << 63 },
		"price":      func(i int) float64 { return float64(-i) / 100 },
		"wide":       func(int) float64 { return -0.5 },
		"ok":         func(i int) float64 { return float64(1 - min(i%3, 1)) },
		"day":        func(i int) float64 { return float64(i) },
		"when":       func(i int) float64 { return float64(i) / 2 },
		"amount":     func(i int) float64 { return float64(i) + 0.5 },
		"home.rooms": func(i int) float64 { return float64(i % 4) },
	}
	texts := map[string]func(i int) string{
		"id":   func(i int) string { return fmt.Sprint(int64(1<<60) + int64(i%2)) },
		"note": func(i int) string { return fmt.Sprint("note ", i%5) },
		"town": func(i int) string {
			if i%5 <= 1 {
				return ""
			}
			return towns[i%3]
		},
	}
	for version, memory := range map[int]int64{1: 0, 2: 1 << 16} {
		file := written(t, n, pq.DataPageVersion(version), pq.PageBufferSize(3000), pq.MaxRowsPerRowGroup(3333))
		ds, err := data.Read(bytes.NewReader(file), data.Options{Target: "y", Ignore: []string{"tags"}, Categorical: []string{"id"}, Numeric: []string{"amount"}, Text: []string{"note"}, MaxMemory: memory})
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range numbers {
			got, err := ds.Numbers(name)
			if err != nil || len(got) != n {
				t.Fatal(name, len(got), err)
			}
			for i, v := range got {
				if v != want(i) && (!math.IsNaN(v) || !math.IsNaN(want(i))) {
					t.Fatalf("%s row %d: %v, want %v", name, i, v, want(i))
				}
			}
		}
		for name, want := range texts {
			got, err := ds.Strings(name)
			if err != nil || len(got) != n {
				t.Fatal(name, len(got), err)
			}
			for i, v := range got {
				if v != want(i) {
					t.Fatalf("%s row %d: %q, want %q", name, i, v, want(i))
				}
			}
		}
		if y, _ := ds.Labels(); !slices.Equal(y[:3], []string{"0", "1", "0"}) {
			t.Errorf("labels %q", y[:3])
		}
		ds.Close()
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	file := written(t, 10_000)
	spoiled := slices.Clone(file)
	spoiled[1000] ^= 0xff
	plain := data.Options{Ignore: []string{"tags"}}
	for _, c := range []struct {
		file    []byte
		options data.Options
		want    string
	}{
		{file, data.Options{}, `column "tags": it holds lists`},
		{file, data.Options{Features: []string{"town"}, Numeric: []string{"town"}}, `row 3, column "town": "Rome" is not a number`},
		{spoiled, plain, `column "f32": the Parquet file is damaged`},
		{file[:len(file)/2], plain, "cut off"},
	} {
		if _, err := data.Read(bytes.NewReader(c.file), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func smallFiles(t testing.TB) (files [][]byte) {
	type small struct {
		X *float64
		S string `parquet:"S,dict"`
		B bool   `parquet:"B,snappy"`
	}
	for version := 1; version <= 2; version++ {
		var b bytes.Buffer
		if err := pq.Write(&b, []small{{new(1.5), "a", true}, {nil, "b", false}}, pq.DataPageVersion(version)); err != nil {
			t.Fatal(err)
		}
		files = append(files, b.Bytes())
	}
	return files
}

// readWithinBounds reads what may be anything, and fails on a panic or an outsized allocation.
func readWithinBounds(t *testing.T, file []byte) {
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	if ds, err := data.Read(bytes.NewReader(file), data.Options{MaxMemory: 1 << 20}); err == nil {
		ds.Close()
	}
	if n := allocated() - before; n > 64<<20+1000*uint64(len(file)) {
		t.Errorf("%d MiB allocated for %q", n>>20, file)
	}
}

func TestHugeCountsAnywhereAllocateLittle(t *testing.T) {
	for _, file := range smallFiles(t) {
		for at := 4; at < len(file)-13; at++ {
			spoiled := slices.Clone(file)
			copy(spoiled[at:], "\xfe\xff\xff\xff\x03") // 2²⁹ or 2³⁰ as a varint
			readWithinBounds(t, spoiled)
		}
	}
}

func FuzzParquet(f *testing.F) {
	for _, file := range smallFiles(f) {
		f.Add(file)
	}
	f.Fuzz(readWithinBounds)
}

func Example() {
	type sale struct {
		Price float64
		Town  string
	}
	var file bytes.Buffer
	if err := pq.Write(&file, []sale{{1.5, "Oslo"}, {2, "Rome"}}); err != nil {
		log.Fatal(err)
	}
	ds, err := data.Read(&file, data.Options{Target: "Town"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ds.Rows(), ds.Schema().Names())
	// Output: 2 [Price]
}
