package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquet-go allocates whatever length a footer or a page header states, so both
// are walked first with a decoder that skips their lists and strings.

// maxPage bounds the unpacked bytes of a page. Writers aim at 1 MiB, or at 100 MB at most.
const maxPage = 512 << 20

func checkFooter(r io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := r.ReadAt(tail[:], max(0, size-8)); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return errEncrypted
	}
	if string(tail[4:]) != "PAR1" || length > size-8 {
		return errors.New("it has no footer")
	}
	footer := bufio.NewReader(io.NewSectionReader(r, size-8-length, length))
	var version struct {
		Number int32 `thrift:"1,required"`
	}
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(footer)).Decode(&version)
}

// pageSizes is the part of format.PageHeader that states sizes.
type pageSizes struct {
	Unpacked   int32      `thrift:"2,required"`
	Packed     int32      `thrift:"3,required"`
	V1         pageValues `thrift:"5,optional"`
	Dictionary pageValues `thrift:"7,optional"`
	V2         pageValues `thrift:"8,optional"`
}

type pageValues struct {
	Values int32 `thrift:"1,required"`
}

// checkPages holds the headers of a column chunk's pages against the footer.
// A chunk with too few values would also shift its column against the others.
func checkPages(f *pq.File, chunk *format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > f.Size()-start {
		return errors.New("a column lies outside the file")
	}
	section := io.NewSectionReader(f, start, chunk.TotalCompressedSize)
	buffer := bufio.NewReaderSize(section, 1024)
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer))
	left := chunk.NumValues
	for at := int64(0); at < section.Size(); {
		var h pageSizes
		if err := decoder.Decode(&h); err != nil {
			return err
		}
		size := int64(h.Unpacked)
		if size > maxPage {
			return fmt.Errorf("a page is larger than the limit of %d MiB", maxPage>>20)
		}
		var err error
		if at, err = section.Seek(int64(h.Packed)-int64(buffer.Buffered()), io.SeekCurrent); err != nil {
			return err
		}
		buffer.Reset(section)
		values := int64(max(h.V1.Values, h.V2.Values))
		if left -= values; left < 0 || h.Packed < 0 || at > section.Size() || size > chunk.TotalUncompressedSize || int64(h.Dictionary.Values) > 8*size {
			return errors.New("a page is larger than its column")
		}
	}
	if left != 0 {
		return errRowCounts
	}
	return nil
}
