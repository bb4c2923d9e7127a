package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/expit-go/expit/internal/data/parse"
	"github.com/expit-go/expit/internal/data/table"
)

func logicalType(t pq.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// describe fills in what kind of column a type makes.
func describe(f *parse.Field, t pq.Type) {
	switch logicalType(t).(type) {
	case *format.UUIDType:
		f.Kind = table.Category
	case *format.DateType, *format.TimestampType:
		f.Kind = table.Date
	case *format.DecimalType:
	case *format.TimeType:
		f.Clock = true
	case *format.NullType:
		f.Null = true
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		f.Unreadable = "documents or shapes"
	default:
		switch t.Kind() {
		case pq.Boolean:
			f.Kind = table.Boolean
		case pq.Int96:
			f.Kind = table.Date
		case pq.Int32, pq.Int64:
			f.Whole = true
		case pq.Float:
			f.Single = true
		case pq.ByteArray:
			f.Kind = table.Category
		case pq.FixedLenByteArray:
			f.Unreadable = "raw bytes or half-precision numbers"
		}
	}
}

// A converter turns stored values into cells.
type converter struct {
	unsigned bool
	divisor  float64 // of an integer
	ticks    int64   // in a second of a timestamp, or 0
}

func converterOf(t pq.Type) converter {
	c := converter{divisor: 1}
	switch logical := logicalType(t).(type) {
	case *format.IntType:
		c.unsigned = !logical.IsSigned
	case *format.DecimalType:
		c.divisor = math.Pow10(int(logical.Scale))
	case *format.TimeType:
		c.divisor = float64(perSecond(logical.Unit))
	case *format.TimestampType:
		c.ticks = perSecond(logical.Unit)
	}
	return c
}

func perSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	}
	return 1e9
}

// numbers fills dst with the values from number first on.
func (c converter) numbers(dst []float64, values encoding.Values, first int) {
	end := first + len(dst)
	switch values.Kind() {
	case encoding.Double:
		copy(dst, values.Double()[first:end])
	case encoding.Float:
		for i, v := range values.Float()[first:end] {
			dst[i] = float64(v)
		}
	case encoding.Boolean:
		bits := values.Boolean()
		for i := first; i < end; i++ {
			dst[i-first] = float64(bits[i/8] >> (i % 8) & 1)
		}
	case encoding.Int32:
		for i, v := range values.Int32()[first:end] {
			dst[i] = c.number(c.widen(v))
		}
	case encoding.Int64:
		for i, v := range values.Int64()[first:end] {
			dst[i] = c.number(v)
		}
	case encoding.Int96: // nanoseconds, then the Julian day
		const epoch = 2440588
		for i, v := range values.Int96()[first:end] {
			dst[i] = table.Days(time.Unix((int64(v[2])-epoch)*86400, v.Int64()))
		}
	default: // a decimal
		for i := range dst {
			dst[i] = signed(bytesAt(values, first+i)) / c.divisor
		}
	}
}

func (c converter) widen(v int32) int64 {
	if c.unsigned {
		return int64(uint32(v))
	}
	return int64(v)
}

func (c converter) number(v int64) float64 {
	switch {
	case c.ticks != 0:
		return table.Days(time.Unix(v/c.ticks, v%c.ticks*(1e9/c.ticks)))
	case c.unsigned:
		return float64(uint64(v))
	case c.divisor != 1:
		return float64(v) / c.divisor
	}
	return float64(v)
}

// signed reads a big-endian integer in two's complement.
func signed(b []byte) float64 {
	if len(b) == 0 {
		return 0
	}
	var word [8]byte
	fill := byte(int8(b[0]) >> 7)
	for len(b) > len(word) && b[0] == fill && b[1]>>7 == fill>>7 {
		b = b[1:]
	}
	if len(b) <= len(word) {
		copy(word[:], b)
		return float64(int64(binary.BigEndian.Uint64(word[:])) >> (8 * (len(word) - len(b))))
	}
	v := new(big.Int).SetBytes(b)
	if fill != 0 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	f, _ := v.Float64()
	return f
}

// texts fills dst with the values from number first on, which are strings or integers.
func (c converter) texts(dst []string, values encoding.Values, first int) {
	switch values.Kind() {
	case encoding.Int32:
		for i, v := range values.Int32()[first:][:len(dst)] {
			dst[i] = strconv.FormatInt(c.widen(v), 10)
		}
	case encoding.Int64:
		for i, v := range values.Int64()[first:][:len(dst)] {
			if dst[i] = strconv.FormatInt(v, 10); c.unsigned {
				dst[i] = strconv.FormatUint(uint64(v), 10)
			}
		}
	case encoding.ByteArray:
		data, offsets := values.ByteArray()
		offsets = offsets[first:][:len(dst)+1]
		all := string(data[offsets[0]:offsets[len(dst)]])
		for i := range dst {
			dst[i] = all[offsets[i]-offsets[0] : offsets[i+1]-offsets[0]]
		}
	default: // a UUID
		for i := range dst {
			h := hex.EncodeToString(bytesAt(values, first+i))
			dst[i] = h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
		}
	}
}

func bytesAt(values encoding.Values, i int) []byte {
	if values.Kind() == encoding.ByteArray {
		data, offsets := values.ByteArray()
		return data[offsets[i]:offsets[i+1]]
	}
	data, size := values.FixedLenByteArray()
	return data[i*size:][:size]
}
