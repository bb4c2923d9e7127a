package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"sync"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/expit-go/expit/internal/data/table"
)

// Pages are taken apart here, with parquet-go's codecs and encodings. Its own reader of
// pages allocates whatever a header states, and refuses Hadoop's LZ4 and empty pages.

// maxPage bounds the unpacked bytes of a page. Writers aim at 1 MiB, or at 100 MB at most.
const maxPage = 512 << 20

// A pageHeader is format.PageHeader without the statistics.
type pageHeader struct {
	Type     format.PageType `thrift:"1,required"`
	Unpacked int32           `thrift:"2,required"`
	Packed   int32           `thrift:"3,required"`
	CRC      int32           `thrift:"4,optional"`
	V1       struct {
		Rows          int32           `thrift:"1,required"`
		Encoding      format.Encoding `thrift:"2,required"`
		LevelEncoding format.Encoding `thrift:"3,required"`
	} `thrift:"5,optional"`
	Dictionary struct {
		Values int32 `thrift:"1,required"`
	} `thrift:"7,optional"`
	V2 struct {
		Rows            int32           `thrift:"1,required"`
		Encoding        format.Encoding `thrift:"4,required"`
		LevelBytes      int32           `thrift:"5,required"`
		RepetitionBytes int32           `thrift:"6,required"`
		Compressed      *bool           `thrift:"7,optional"`
	} `thrift:"8,optional"`
}

// A page is valid until the next is read.
type page struct {
	dictionary bool
	rows       int    // or the entries of a dictionary
	levels     []byte // of each row, if any is null
	// The rows that are not null have either values or places in the dictionary.
	values  encoding.Values
	indices []int32
}

// A pageReader reads the pages of one column chunk at a time, into memory that it reuses.
type pageReader struct {
	column  *pq.Column
	chunk   *format.ColumnMetaData
	left    int64 // rows
	reader  *bufio.Reader
	headers *thrift.Decoder

	unpacked, levels, values []byte
	offsets                  []uint32
	indices                  []int32
}

var (
	pageReaders = sync.Pool{New: func() any {
		r := bufio.NewReaderSize(nil, 1024)
		return &pageReader{reader: r, headers: thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r))}
	}}
	// packedPages are shared among columns, so that they stay in the processor's cache.
	packedPages = sync.Pool{New: func() any { return new([]byte) }}
)

func (r *pageReader) start(f *pq.File, column *pq.Column, group int) error {
	chunk := &f.Metadata().RowGroups[group].Columns[column.Index()].MetaData
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		at = min(at, chunk.DictionaryPageOffset)
	}
	if at < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > f.Size()-at {
		return errors.New("a column lies outside the file")
	}
	r.column, r.chunk, r.left = column, chunk, chunk.NumValues
	r.reader.Reset(io.NewSectionReader(f, at, chunk.TotalCompressedSize))
	return nil
}

func (r *pageReader) next() (p page, err error) {
	var h pageHeader
	if err := r.headers.Decode(&h); err != nil {
		return p, err
	}
	p.rows = int(max(h.V1.Rows, h.V2.Rows))
	r.left -= int64(p.rows)
	switch {
	case h.Unpacked > maxPage:
		return p, fmt.Errorf("a page is larger than the limit of %d MiB", maxPage>>20)
	case r.left < 0, int64(h.Packed) > r.chunk.TotalCompressedSize, int64(h.Unpacked) > r.chunk.TotalUncompressedSize, int64(h.Dictionary.Values) > 8*int64(h.Unpacked):
		return p, errors.New("a page is larger than its column")
	}
	buffer := packedPages.Get().(*[]byte)
	defer packedPages.Put(buffer)
	*buffer = table.Resize(*buffer, int(h.Packed))
	packed := slices.Clip(*buffer)
	if _, err := io.ReadFull(r.reader, packed); err != nil {
		return p, err
	}
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(packed) {
		return p, errors.New("a page's checksum does not match")
	}
	switch h.Type {
	case format.DictionaryPage:
		p.dictionary, p.rows = true, int(h.Dictionary.Values)
		data, err := r.unpack(r.chunk.Codec, packed, h.Unpacked)
		if err != nil {
			return p, err
		}
		return p, r.decodeValues(&p, format.Plain, data)
	case format.DataPage:
		err = r.decodeV1(&p, &h, packed)
	case format.DataPageV2:
		err = r.decodeV2(&p, &h, packed)
	}
	return p, err
}

// decodeV1 reads a page whose levels are packed with its values.
func (r *pageReader) decodeV1(p *page, h *pageHeader, packed []byte) error {
	data, err := r.unpack(r.chunk.Codec, packed, h.Unpacked)
	if err != nil {
		return err
	}
	if width := bits.Len(uint(r.column.MaxDefinitionLevel())); width > 0 {
		var levels encoding.Encoding = &bitpacked.Encoding{BitWidth: width}
		size := (p.rows*width + 7) / 8
		if h.V1.LevelEncoding == format.RLE {
			levels, size, data = &rle.Encoding{BitWidth: width}, int(binary.LittleEndian.Uint32(data)), data[4:]
		}
		if err := r.decodeLevels(p, levels, data[:size]); err != nil {
			return err
		}
		data = data[size:]
	}
	return r.decodeValues(p, h.V1.Encoding, data)
}

// decodeV2 reads a page whose levels stand before its packed values.
func (r *pageReader) decodeV2(p *page, h *pageHeader, packed []byte) error {
	levelsEnd, codec := h.V2.RepetitionBytes+h.V2.LevelBytes, r.chunk.Codec
	if width := bits.Len(uint(r.column.MaxDefinitionLevel())); width > 0 {
		if err := r.decodeLevels(p, &rle.Encoding{BitWidth: width}, packed[h.V2.RepetitionBytes:levelsEnd]); err != nil {
			return err
		}
	}
	if h.V2.Compressed != nil && !*h.V2.Compressed {
		codec = format.Uncompressed
	}
	data, err := r.unpack(codec, packed[levelsEnd:], h.Unpacked-levelsEnd)
	if err != nil {
		return err
	}
	return r.decodeValues(p, h.V2.Encoding, data)
}

func (r *pageReader) decodeLevels(p *page, e encoding.Encoding, data []byte) (err error) {
	if r.levels, err = e.DecodeLevels(r.levels[:0], data); err != nil {
		return err
	}
	if levels := slices.Clip(r.levels)[:p.rows]; r.present(levels) < p.rows {
		p.levels = levels
	}
	return nil
}

// present counts the rows that are not null.
func (r *pageReader) present(levels []byte) int {
	return bytes.Count(levels, []byte{byte(r.column.MaxDefinitionLevel())})
}

// decodeValues clips what it decodes, so that too few values are a fault and not stale ones.
func (r *pageReader) decodeValues(p *page, e format.Encoding, data []byte) (err error) {
	t, n := r.column.Type(), p.rows
	if p.levels != nil {
		n = r.present(p.levels)
	}
	switch {
	case n == 0:
	case e == format.RLEDictionary || e == format.PlainDictionary: //nolint:staticcheck // older writers use it
		r.indices, err = pq.RLEDictionary.DecodeInt32(r.indices[:0], data)
		if len(r.indices) == 0 { // some writers store nothing where every index is 0
			r.indices = append(r.indices, make([]int32, n)...)
		}
		p.indices = slices.Clip(r.indices)
	case e == format.Plain && t.Kind() != pq.ByteArray:
		p.values = t.NewValues(slices.Clip(data), nil)
	default:
		p.values, err = t.Decode(t.NewValues(r.values[:0], r.offsets[:0]), data, pq.LookupEncoding(e))
		r.values, r.offsets = p.values.Data()
		p.values = t.NewValues(slices.Clip(r.values), slices.Clip(r.offsets))
	}
	return err
}

func (r *pageReader) unpack(codec format.CompressionCodec, packed []byte, size int32) (data []byte, err error) {
	if len(packed) == 0 {
		return nil, nil
	}
	r.unpacked = table.Resize(r.unpacked, int(size))
	switch codec {
	case format.LZO:
		return nil, fmt.Errorf("the Parquet file is compressed with LZO, %w; save it with Snappy or Zstandard", errUnsupported)
	case format.Snappy:
		if stated, _ := binary.Uvarint(packed); stated != uint64(size) { // the codec would allocate it
			return nil, errors.New("a page's sizes disagree")
		}
	case format.Lz4, format.Lz4Raw:
		if codec == format.Lz4 && unpackHadoopLZ4(r.unpacked, packed) {
			return slices.Clip(r.unpacked), nil
		}
		n, err := lz4.UncompressBlock(packed, r.unpacked) // older writers use both names for this
		return r.unpacked[:n:n], err
	}
	data, err = pq.LookupCompressionCodec(codec).Decode(r.unpacked, packed)
	return slices.Clip(data), err
}

// unpackHadoopLZ4 fills dst from blocks that each follow their unpacked and packed sizes, if packed is such.
func unpackHadoopLZ4(dst, packed []byte) bool {
	for len(packed) >= 8 {
		size, length := binary.BigEndian.Uint32(packed), binary.BigEndian.Uint32(packed[4:])
		packed = packed[8:]
		if uint64(length) > uint64(len(packed)) {
			return false
		}
		n, err := lz4.UncompressBlock(packed[:length], dst)
		if err != nil || uint32(n) != size {
			return false
		}
		dst, packed = dst[n:], packed[length:]
	}
	return len(packed) == 0 && len(dst) == 0
}
