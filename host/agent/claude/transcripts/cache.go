package transcripts

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
)

// cacheHeader must change with the layout below, and with any rule of counting.
const cacheHeader = "bridge usage cache 2\n"

// cachePath gives each set of config folders a file of its own, so that none evicts another.
func cachePath(cacheDir string, configDirs []string) string {
	return filepath.Join(cacheDir, fmt.Sprintf("usage-%08x.cache", crc32.ChecksumIEEE([]byte(strings.Join(configDirs, "\x00")))))
}

// saveCache replaces the cache. It neither locks nor syncs: whatever a crash or
// a second writer leaves behind is either a whole cache or fails its checksum.
func saveCache(path string, files []file) error {
	size := 0
	for _, f := range files {
		if f.transcript != nil {
			size += 2*len(f.path) + 128 + 34*len(f.records)
		}
	}
	b := append(make([]byte, 0, size), cacheHeader...)
	for _, f := range files {
		if f.transcript != nil {
			b = appendTranscript(appendString(b, f.path), f.transcript)
		}
	}
	b = binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", b, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func appendTranscript(b []byte, t *transcript) []byte {
	var unfinished int64
	if t.unfinished {
		unfinished = 1
	}
	b = appendInts(b, t.stamp.size, t.stamp.modified, t.stamp.changed, t.stamp.identity,
		int64(t.edges), t.offset, int64(t.settled), int64(t.malformed), unfinished, int64(len(t.origins)))
	for _, o := range t.origins {
		b = appendString(appendString(appendString(b, o.model), o.session), o.cwd)
	}
	b = appendInts(b, int64(len(t.records)))
	var at int64
	for i := range t.records {
		r := &t.records[i]
		b = binary.LittleEndian.AppendUint64(b, r.id)
		b = binary.LittleEndian.AppendUint64(b, r.request)
		b = appendInts(b, r.at-at, int64(r.origin), int64(r.flags), r.input, r.output, r.cacheCreation, r.cacheRead)
		at = r.at
	}
	return b
}

func appendInts(b []byte, values ...int64) []byte {
	for _, v := range values {
		b = binary.AppendUvarint(b, uint64(v))
	}
	return b
}

func appendString(b []byte, s string) []byte { return append(appendInts(b, int64(len(s))), s...) }

// loadCache returns the transcripts by path, or none if the cache is missing or in any way wrong.
func loadCache(path string) map[string]*transcript {
	b, err := os.ReadFile(path)
	end := len(b) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(b[:end]) != binary.LittleEndian.Uint32(b[end:]) {
		return nil
	}
	return decodeCache(b[:end])
}

func decodeCache(b []byte) map[string]*transcript {
	data, ok := bytes.CutPrefix(b, []byte(cacheHeader))
	c := cacheReader{data: data, bad: !ok}
	known := map[string]*transcript{}
	for c.left() > 0 && !c.bad {
		path := c.string()
		known[path] = c.transcript()
	}
	if c.bad {
		return nil
	}
	return known
}

// cacheReader reads values in turn, and sets bad if one is missing or out of range.
type cacheReader struct {
	data []byte
	pos  int
	bad  bool
}

func (c *cacheReader) left() int { return len(c.data) - c.pos }

func (c *cacheReader) transcript() *transcript {
	t := &transcript{stamp: stamp{c.int(), c.int(), c.int(), c.int()}, edges: uint32(c.int()), offset: c.int()}
	t.settled, t.malformed, t.unfinished = c.upTo(c.left()), int(c.int()), c.int() != 0
	t.origins = make([]origin, c.upTo(c.left()))
	for i := range t.origins {
		t.origins[i] = origin{c.string(), c.string(), c.string()}
	}
	t.records = make([]record, c.upTo(c.left()))
	var at int64
	for i := range t.records {
		id, request := c.id(), c.id()
		at += c.int()
		t.records[i] = record{
			id: id, request: request, at: at, origin: int32(c.upTo(len(t.origins) - 1)), flags: uint8(c.int()),
			counts: counts{c.int(), c.int(), c.int(), c.int()},
		}
	}
	c.bad = c.bad || t.settled > len(t.records) || t.offset < 0 || t.offset > t.stamp.size
	return t
}

func (c *cacheReader) int() int64 {
	v, n := binary.Uvarint(c.data[c.pos:])
	if n <= 0 {
		c.bad = true
		return 0
	}
	c.pos += n
	return int64(v)
}

func (c *cacheReader) upTo(limit int) int {
	v := c.int()
	if v < 0 || v > int64(limit) {
		c.bad = true
		return 0
	}
	return int(v)
}

func (c *cacheReader) id() uint64 {
	if c.left() < 8 {
		c.bad = true
		return 0
	}
	id := binary.LittleEndian.Uint64(c.data[c.pos:])
	c.pos += 8
	return id
}

func (c *cacheReader) string() string {
	n := c.upTo(c.left())
	if n > c.left() {
		c.bad = true
		return ""
	}
	s := string(c.data[c.pos:][:n])
	c.pos += n
	return s
}
