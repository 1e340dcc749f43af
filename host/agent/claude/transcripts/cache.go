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
const cacheHeader = "bridge usage cache 3\n"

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
			size += 2*len(f.path) + 128 + 38*len(f.records)
		}
	}
	c := codec{data: append(make([]byte, 0, size), cacheHeader...)}
	for _, f := range files {
		if f.transcript != nil {
			c.entry(&f.path, f.transcript)
		}
	}
	b := binary.LittleEndian.AppendUint32(c.data, crc32.ChecksumIEEE(c.data))

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", b, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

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
	c := codec{data: data, reading: true, bad: !ok}
	known := map[string]*transcript{}
	for c.pos < len(c.data) && !c.bad {
		var path string
		t := &transcript{}
		c.entry(&path, t)
		known[path] = t
	}
	if c.bad {
		return nil
	}
	return known
}

// codec either appends values to data or reads them from it, so that the layout is written down once.
// encoding/gob would take longer than all the rest of a rescan.
type codec struct {
	data    []byte
	reading bool
	pos     int
	bad     bool // a value was missing or out of range
}

func (c *codec) entry(path *string, t *transcript) {
	c.texts(path)
	numbers(c, &t.stamp.size, &t.stamp.modified, &t.stamp.changed, &t.stamp.identity, &t.offset)
	numbers(c, &t.edges)
	numbers(c, &t.settled, &t.malformed, &t.unfinished)
	for i := range length(c, &t.origins) {
		c.texts(&t.origins[i].model, &t.origins[i].session, &t.origins[i].cwd)
	}
	for i := range length(c, &t.records) {
		r := &t.records[i]
		c.hash(&r.id)
		c.hash(&r.request)
		numbers(c, &r.at, &r.input, &r.output, &r.cacheCreation, &r.cacheRead)
		numbers(c, &r.origin)
		numbers(c, &r.flags)
		c.bad = c.bad || int64(r.origin) >= int64(len(t.origins))
	}
	c.bad = c.bad || t.settled < 0 || t.settled > len(t.records) || t.offset < 0 || t.offset > t.stamp.size
}

func numbers[T int | int64 | uint16 | uint32](c *codec, values ...*T) {
	for _, value := range values {
		if !c.reading {
			c.data = binary.AppendUvarint(c.data, uint64(*value))
		} else if read, size := binary.Uvarint(c.data[c.pos:]); size > 0 {
			*value, c.pos = T(read), c.pos+size
		} else {
			c.bad = true
		}
	}
}

// length handles the length of a list, which it makes when reading, and returns it.
func length[T any](c *codec, list *[]T) int {
	n := len(*list)
	if numbers(c, &n); c.reading && c.holds(n) {
		*list = make([]T, n)
	}
	return len(*list)
}

func (c *codec) texts(values ...*string) {
	for _, value := range values {
		n := len(*value)
		if numbers(c, &n); !c.reading {
			c.data = append(c.data, *value...)
		} else if c.holds(n) {
			*value, c.pos = string(c.data[c.pos:][:n]), c.pos+n
		}
	}
}

func (c *codec) hash(value *uint64) {
	if !c.reading {
		c.data = binary.LittleEndian.AppendUint64(c.data, *value)
	} else if c.holds(8) {
		*value, c.pos = binary.LittleEndian.Uint64(c.data[c.pos:]), c.pos+8
	}
}

// holds reports whether n more bytes can be read.
func (c *codec) holds(n int) bool {
	c.bad = c.bad || n < 0 || n > len(c.data)-c.pos
	return !c.bad
}
