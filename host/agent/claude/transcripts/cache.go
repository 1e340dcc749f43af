package transcripts

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/files"
)

// cacheHeader must change with the fields of a transcript, and with any rule of counting.
const cacheHeader = "bridge usage cache 5\n"

// cached is one entry of the cache.
type cached struct {
	Path       string
	Transcript transcript
}

// cachePath gives each set of config folders a file of its own, so that none evicts another.
func cachePath(cacheDir string, configDirs []string) string {
	return filepath.Join(cacheDir, fmt.Sprintf("usage-%08x.cache", crc32.ChecksumIEEE([]byte(strings.Join(configDirs, "\x00")))))
}

// saveCache replaces the cache. It neither locks nor syncs: whatever a crash or
// a second writer leaves behind is either a whole cache or fails its checksum.
func saveCache(path string, all []file) error {
	data := bytes.NewBufferString(cacheHeader)
	encoder := gob.NewEncoder(data)
	for _, f := range all {
		if f.transcript != nil {
			_ = encoder.Encode(cached{f.path, *f.transcript}) // plain data, written to memory
		}
	}
	if err := files.Write(path+".new", binary.LittleEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes()))); err != nil {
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
	data, current := bytes.CutPrefix(b, []byte(cacheHeader))
	if !current {
		return nil
	}
	known, decoder := map[string]*transcript{}, gob.NewDecoder(bytes.NewReader(data))
	for {
		var entry cached
		if err := decoder.Decode(&entry); errors.Is(err, io.EOF) {
			return known
		} else if err != nil || !entry.Transcript.sound() {
			return nil
		}
		known[entry.Path] = &entry.Transcript
	}
}

// sound reports whether every index and offset lies within what it points into.
func (t *transcript) sound() bool {
	return 0 <= t.Settled && t.Settled <= len(t.Records) && 0 <= t.Offset && t.Offset <= t.Stamp.Size &&
		!slices.ContainsFunc(t.Records, func(r record) bool { return int64(r.Origin) >= int64(len(t.Origins)) })
}
